// The node's free CPUs, GPUs and memory at one moment, and where a job would go among them.
#pragma once

#include "job/config.h"
#include "job/grant.h"
#include "job/request.h"

#include <sys/types.h>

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

    static void fields(auto& self, auto&& visit) {
        Resources::fields(self.resources, visit);
        visit("time_limit_usec", self.time_limit);
        visit("time_lifted", self.time_lifted);
        visit("memory_if_enforceable", self.memory_if_enforceable);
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

class Pool {
public:
    /// Each is several processes and units, even if it reserves nothing.
    static constexpr int most_jobs_per_user = 4096;

    /// An empty node.
    Pool(const Hardware& hardware, const CpuSet& reserved_cpus);

    void hold(uid_t user, const Grant& grant);
    void release(uid_t user, const Grant& grant);

    /// What the job would get on an empty node. Throws if it could not run even there.
    Grant smallest_grant(const Claimant& job) const;
    /// What it would get now, its user's caps apart.
    Verdict place(const Claimant& job) const;

    struct Cap {
        std::string setting;
        bool of_gpus = false;
    };
    /// The cap that the grant would take its user over.
    std::optional<Cap> over_cap(const Claimant& job, const Grant& grant) const;
    /// Whether the job would be short of something that the other grant takes, if that were held.
    bool is_hindered(const Claimant& job, const Grant& smallest, uid_t other,
                     const Grant& grant) const;

    /// Its largest share of the node's CPUs, GPUs or memory, from 0 to 1.
    double share_of(const Grant& grant) const;

private:
    struct Share {
        int jobs = 0;
        int cpus = 0;
        int gpus = 0;
    };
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
    Bytes free_memory_;
    std::map<uid_t, Share> shares_;
};

/// The memory that no other job is given meanwhile, whether or not it is also a limit.
Bytes memory_of(const Grant& grant);

} // namespace corral
