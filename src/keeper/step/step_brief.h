// What a step keeper starts from.
#pragma once

#include "keeper/step/cgroup_tree.h"
#include "protocol/messages.h"

namespace corral {

struct StepBrief {
    const Paths& paths;
    const JobPolicy& policy;
    std::string cgroup_root;
    message::AddStep step;
    std::optional<CgroupTree> prepared; ///< A spare has laid out its cgroups already.

    /// Once, after the go-ahead.
    CgroupTree take_cgroups() {
        return prepared ? std::move(*prepared) : CgroupTree(step.status.id().cgroup(cgroup_root));
    }
};

} // namespace corral
