// What a job of Slurm's has used on some or all of its nodes, and the line of text that holds it.
#pragma once

#include "job/record.h"

namespace corral {

/// Use adds up, and a peak is that of the fullest node. Stalls are kept as sums, and given as
/// means.
struct SlurmSummary {
    static constexpr std::string_view tag = "corral1 ";

    int nodes = 0; ///< Those whose records are in it.
    int gpus = 0;
    Usage usage;
    std::optional<Bytes> memory_anon_peak;
    std::optional<Bytes> max_task_rss;
    energy::Figures energy;
    std::optional<double> gpu_busy_percent;
    std::optional<Bytes> gpu_memory_peak;
    int partial_nodes = 0; ///< Those that did not measure all of the run.
    int restarts = 0;
    std::optional<Usec> start;
    std::optional<Bytes> memory_limit;
    SlurmFindings findings;

    static SlurmSummary of(const Record& one_node);
    void add(const SlurmSummary& other);
    /// The same for a node's part of one job, of which only the latest run counts.
    void add_node(const SlurmSummary& other);
    /// Gives the record these figures in place of its own.
    void apply(Record& record) const;

    /// Like "corral1 nodes=2 cpu_user_usec=4100000". It has no quotes, which slurmdbd would
    /// put into its SQL as they are.
    std::string line() const;
    /// Nothing if the text is not a summary.
    static std::optional<SlurmSummary> from_line(std::string_view text);

    static void fields(auto& self, auto&& visit) {
        visit("nodes", self.nodes);
        visit("gpus", self.gpus);
        Usage::fields(self.usage, visit);
        visit("memory_anon_peak_bytes", self.memory_anon_peak);
        visit("max_task_rss_bytes", self.max_task_rss);
        energy::Figures::fields(self.energy, visit);
        visit("gpu_busy_percent", self.gpu_busy_percent);
        visit("gpu_memory_peak_bytes", self.gpu_memory_peak);
        visit("partial_nodes", self.partial_nodes);
        visit("restarts", self.restarts);
        visit("start_usec", self.start);
        visit("memory_limit_bytes", self.memory_limit);
        SlurmFindings::fields(self.findings, visit);
    }
};

} // namespace corral
