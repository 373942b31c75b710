// A sweep as the scheduler sees it: slots that it can close between commands, and open again.
#pragma once

#include "scheduler/demand.h"

#include <map>

namespace corral {

/// A sweep's grant, divided.
struct SlotGrants {
    /// Nothing unless each slot has CPUs of its own. `step` is the grant of the job's first step.
    static std::optional<SlotGrants> divide(const Topology& topology, const Grant& job,
                                            const Grant& step);

    /// What it has even with every slot closed.
    std::shared_ptr<const Grant> rest;
    std::vector<std::shared_ptr<const Grant>> slots;
};

struct RunningSweep {
    /// `whole` is what it holds with every slot open.
    RunningSweep(const Holding& whole, const SlotGrants& grants, const SlotUse& use);

    Holding rest;
    std::vector<Holding> open;
    std::map<int, Holding> closed;
    /// How many its owner wants to be open.
    int wanted;
};

} // namespace corral
