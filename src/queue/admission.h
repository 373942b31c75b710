// Decides, first come first served, which requests get which resources. Touches no machine.
#pragma once

#include "job/config.h"
#include "job/status.h"

#include <map>
#include <set>

namespace corral {

struct Hardware {
    Topology topology;
    std::vector<Gpu> gpus;
    /// The process limit of a job, where the configuration sets none.
    int default_pids = 4096;
};

struct Verdict {
    std::optional<Grant> grant;
    std::string waits_for = {};
};

/// One pass over the node: hold() what every job has, then consider() the rest, oldest first.
class JobAdmission {
public:
    JobAdmission(const Hardware& hardware, const NodeConfig& config);

    void hold(uid_t user, const Grant& grant);
    /// Makes every job that would reserve something wait.
    void block(std::string reason) { blocked_by_ = std::move(reason); }
    /// A grant is held at once. Throws if the job could not run even on an empty node.
    Verdict consider(const Status& job);

private:
    struct Share {
        int cpus = 0;
        int gpus = 0;
        std::optional<Id> waiting;
    };
    Verdict place(const Resources& asked, const CpuSet& free,
                  const std::vector<Gpu>& free_gpus) const;
    Grant smallest_grant(const Resources& asked) const;
    std::string over_cap(const Share& share, const Grant& grant) const;

    const Hardware& hardware_;
    const NodeConfig& config_;
    CpuSet usable_;
    CpuSet free_;
    CpuSet in_use_; ///< Held or not.
    std::vector<Gpu> free_gpus_;
    Bytes free_memory_;
    std::map<uid_t, Share> shares_;
    std::string blocked_by_;
};

/// The same for the steps of one job.
class StepAdmission {
public:
    StepAdmission(const Topology& topology, const Grant& job) : topology_(topology), job_(job) {}

    void hold(const Status& step);
    Verdict consider(const Status& step);

private:
    struct Holding {
        std::optional<Id> parent;
        CpuSet cpus;
        std::vector<Gpu> gpus;
    };
    Verdict place(const Status& step, const std::map<Id, Holding>& holdings) const;

    const Topology& topology_;
    const Grant& job_;
    std::map<Id, Holding> holdings_;
    std::optional<Id> waiting_;
};

/// What a step takes over from its job where it does not say otherwise, as with srun in salloc.
Resources step_resources(const Resources& job, const Request& step);

} // namespace corral
