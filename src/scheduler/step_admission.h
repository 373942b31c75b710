// Decides, first come first served, which steps get which of their job's resources.
#pragma once

#include "job/status.h"
#include "scheduler/pool.h"

#include <set>

namespace corral {

/// One pass over a job: hold() what every step has, then consider() the rest, oldest first.
class StepAdmission {
public:
    StepAdmission(const Topology& topology, const Grant& job);

    void hold(const Status& step, const Grant& grant);
    Verdict consider(const Status& step);

private:
    struct Holding {
        std::optional<Id> parent;
        CpuSet cpus;
        /// Only its GPUs.
        Grant gpus;
    };
    bool place_gpus(const Status& step, const GpuBook& book, Grant& grant) const;
    Verdict place(const Status& step, const std::map<Id, Holding>& holdings) const;

    const Topology& topology_;
    const Grant& job_;
    /// Each of the job's, as large as the job's shares of it.
    std::vector<Gpu> cards_;
    std::map<Id, Holding> holdings_;
    std::optional<Id> waiting_;
};

/// What a step takes over from its job where it does not say otherwise, as with srun in salloc.
Resources step_resources(const Resources& job, const Request& step);

} // namespace corral
