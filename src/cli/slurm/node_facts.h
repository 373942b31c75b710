// The node as Slurm would describe it.
#pragma once

#include "cli/node_client.h"

namespace corral::cli::slurm {

struct NodeFacts {
    explicit NodeFacts(NodeReport shown);

    /// "idle", "mixed", "allocated", "draining" or "drained".
    std::string state() const;
    /// "MIXED", "DRAIN".
    std::vector<std::string> state_flags() const;
    bool is_drained() const { return report.state != NodeState::Up; }
    /// Who has drained it. What corral does itself counts as root's.
    std::optional<std::string> drainer() const;
    /// "cpu=2,mem=4G".
    std::string resources() const;
    std::string held_resources() const;
    /// Without Partitions=, any that is asked about is there, with the default one's limits.
    std::vector<PartitionReport> partitions(const std::vector<std::string>& asked = {}) const;
    std::vector<std::string> partition_names() const;
    /// "(null)" for none.
    std::string features() const;
    static std::string gres(int gpus, int shards);
    std::string gres_used() const;
    int sockets() const;
    int cores_per_socket() const;
    int threads_per_core() const;

    NodeReport report;
    std::string name;
    /// Those that jobs can have.
    int cpus = 0;
    int gpus = 0;
    int held_cpus = 0;
    int held_gpus = 0;
    int shards = 0;
    int held_shards = 0;
    Bytes held_memory;
    bool has_jobs = false;
    double load = 0;
    Bytes free_memory;
    Usec booted{};
};

int64_t whole_mebibytes(Bytes size);

} // namespace corral::cli::slurm
