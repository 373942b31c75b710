// The node's free resources at one moment, and where a job would go among them.
#pragma once

#include "job/config.h"
#include "scheduler/demand.h"
#include "scheduler/gpu_book.h"

namespace corral {

struct Hardware {
    Topology topology;
    std::vector<Gpu> gpus;
    /// The process limit of a job, where the configuration sets none.
    int default_pids = 4096;
    bool limits_memory = true;
    bool limits_pids = true;
    /// Those that no job gets, and that every job is shut out of.
    std::vector<Gpu> withheld_gpus = {};
    std::vector<DeviceNode> displays = {};
    std::vector<GpuOutsider> gpu_outsiders = {};
    /// Kept for the system.
    Bytes reserved_memory = {};
    /// Whether a job can be shut out of the GPUs that are not its own.
    bool denies_devices = true;

    std::vector<Gpu> every_gpu() const;
};

/// Throws, naming the controller, if a limit that was asked for could not be enforced.
void require_controllers(const Hardware& hardware, const Resources& asked);

struct Verdict {
    std::optional<Grant> grant;
    std::string waits_for = {};
};

/// The most that some jobs may hold together of a kind.
struct Cap {
    static constexpr uid_t everyone = static_cast<uid_t>(-1);
    /// Whose jobs count, and in which partition. With no name, in any.
    using Scope = std::pair<uid_t, std::string_view>;

    Scope scope;
    std::string_view kind;
    int64_t most;
    std::string_view setting;
};

/// "MaxCPUsPerUser=8".
std::string describe(const Cap& cap);

class Pool {
public:
    /// Each is several processes and units, even if it reserves nothing.
    static constexpr int most_jobs_per_user = 4096;

    /// An empty node.
    Pool(const Hardware& hardware, const NodeConfig& config);

    /// Two jobs may hold the same CPU or GPU, while one of them makes way for the other.
    void hold(const Holding& job);
    void release(const Holding& job);
    const CpuSet& free_cpus() const { return free_; }
    const GpuBook& gpus() const { return gpus_; }
    bool is_half_idle() const { return 2 * free_.count() >= usable_.count(); }
    const Amounts& total() const { return total_; }
    /// How much that job keeps from others. A card counts whole, however small its share.
    int64_t amount_held(const Holding& job, std::string_view of) const;

    /// What the job would get on an empty node. Throws if it could not run even there.
    Grant smallest_grant(const Claimant& job) const;
    /// The highest limit that the job could ever have.
    Bytes most_memory(const Claimant& job) const;
    /// Pieces that are free, and that a job is not to be given.
    struct Avoided {
        CpuSet cpus;
        std::vector<Gpu> gpus;
    };
    /// What it would get now, its caps apart.
    Verdict place(const Claimant& job, const Avoided& avoided = {}) const;
    /// Whether all of that very grant is free.
    bool has_room(const Grant& grant) const;

    /// Those that the configuration sets for that job.
    std::vector<Cap> caps_of(const Claimant& job) const;
    /// The cap that the grant would exceed. A slot is no further job.
    std::optional<Cap> over_cap(const Claimant& job, const Grant& grant,
                                bool is_slot = false) const;
    /// Whether the job would be short of something that the other takes, if that were held.
    bool is_hindered(const Claimant& job, const Grant& smallest, const Holding& other) const;

    /// Its largest share of any kind, from 0 to 1.
    double share_of(const Holding& job) const;

private:
    void each_counted(const Grant& grant, Bytes in_use, auto&& visit) const;
    void each_amount(const Grant& grant, Bytes in_use, bool is_slot, auto&& visit) const;
    void count(const Holding& job, int sign);
    int cpus_kept_for_gpus(const Claimant& job) const;
    std::string place_cpus(const Claimant& job, const CpuSet& free, const CpuSet& near,
                           Grant& grant) const;
    std::optional<int64_t> lowest_cap(const Claimant& job, std::string_view of) const;
    void set_limits(const Claimant& job, Grant& grant) const;
    const Partition& partition_of(const Claimant& job) const;
    void require_gpus(const Resources& asked) const;
    void require_allowed(const Claimant& job) const;

    const Hardware* hardware_;
    const NodeConfig* config_;
    CpuSet usable_;
    CpuSet free_;
    CpuSet held_twice_;
    CpuSet in_use_; ///< Held or not.
    GpuBook gpus_;
    Amounts total_;
    /// What is not held. A listed kind is given out by its list, and not by this.
    Amounts left_;
    std::map<Cap::Scope, Amounts> held_;
};

} // namespace corral
