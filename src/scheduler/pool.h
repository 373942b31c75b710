// The node's free resources at one moment, and where a job would go among them.
#pragma once

#include "job/config.h"
#include "job/grant.h"
#include "job/request.h"

#include <sys/types.h>

#include <memory>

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
    /// What it has of the kinds that are only counted, memory apart.
    Amounts counted = {};

    std::vector<Gpu> every_gpu() const;
};

/// Throws, naming the controller, if a limit that was asked for could not be enforced.
void require_controllers(const Hardware& hardware, const Resources& asked);

/// All that the scheduler knows of what a job needs.
struct Demand {
    Resources resources;
    std::optional<Usec> time_limit = {};
    /// An administrator set that limit, so MaxTimeSec= does not apply.
    bool time_lifted = false;
    /// See Batch.
    bool memory_if_enforceable = false;
    Amounts counted = {};

    bool takes(std::string_view wanted) const;

    static void fields(auto& self, auto&& visit) {
        Resources::fields(self.resources, visit);
        visit("time_limit_usec", self.time_limit);
        visit("time_lifted", self.time_lifted);
        visit("memory_if_enforceable", self.memory_if_enforceable);
        visit("counted", self.counted);
    }
};

struct Verdict {
    std::optional<Grant> grant;
    std::string waits_for = {};
};

/// A demand, and whose it is.
struct Claimant {
    uid_t uid;
    const UserLimits& limits;
    const Demand& demand;
};

/// What a running job holds, and until when.
struct Holding {
    uid_t uid;
    /// The same object for as long as the job runs, by which a later pass knows the job again.
    std::shared_ptr<const Grant> grant;
    /// When its time limit runs out.
    std::optional<Usec> end;
    /// What it really has, if its grant has no memory.
    Bytes memory_in_use = {};
};

/// The most that one user may hold of a kind.
struct Cap {
    std::string_view kind;
    int64_t most;
    std::string_view setting;
};

void each_cap(const UserLimits& limits, auto&& visit) {
    if (limits.max_cpus)
        visit(Cap{kind::cpus, *limits.max_cpus, "MaxCPUsPerUser"});
    if (limits.max_gpus)
        visit(Cap{kind::gpus, *limits.max_gpus, "MaxGPUsPerUser"});
}

class Pool {
public:
    /// Each is several processes and units, even if it reserves nothing.
    static constexpr int most_jobs_per_user = 4096;

    /// An empty node.
    Pool(const Hardware& hardware, const CpuSet& reserved_cpus);

    void hold(const Holding& job);
    void release(const Holding& job);
    bool has_free_cpus() const { return !free_.empty(); }
    bool is_half_idle() const { return 2 * free_.count() >= usable_.count(); }

    /// What the job would get on an empty node. Throws if it could not run even there.
    Grant smallest_grant(const Claimant& job) const;
    /// What it would get now, its user's caps apart.
    Verdict place(const Claimant& job) const;

    /// The cap that the grant would take its user over.
    std::optional<Cap> over_cap(const Claimant& job, const Grant& grant) const;
    /// Whether the job would be short of something that the other takes, if that were held.
    bool is_hindered(const Claimant& job, const Grant& smallest, const Holding& other) const;

    /// Its largest share of any kind, from 0 to 1.
    double share_of(const Holding& job) const;

private:
    void each_counted(const Grant& grant, Bytes in_use, auto&& visit) const;
    void each_amount(const Grant& grant, Bytes in_use, auto&& visit) const;
    void count(const Holding& job, int sign);
    std::vector<Gpu> free_gpus_for(const Resources& asked) const;
    std::string place_cpus(const Claimant& job, const CpuSet& near, Grant& grant) const;
    void set_limits(const Claimant& job, Grant& grant) const;
    void require_allowed(const Claimant& job) const;

    const Hardware* hardware_;
    CpuSet reserved_;
    CpuSet usable_;
    CpuSet free_;
    CpuSet in_use_; ///< Held or not.
    std::vector<Gpu> free_gpus_;
    Amounts total_;
    /// What is not held. A listed kind is given out by its list, and not by this.
    Amounts left_;
    std::map<uid_t, Amounts> held_;
};

/// "MaxCPUsPerUser=8".
std::string describe(const Cap& cap);

/// The memory that no other job is given meanwhile, whether or not it is also a limit.
Bytes memory_of(const Grant& grant);

} // namespace corral
