// What a step keeper starts from.
#pragma once

#include "keeper/step/enclosure.h"
#include "protocol/messages.h"

namespace corral {

struct StepBrief {
    const Paths& paths;
    const JobPolicy& policy;
    std::string cgroup_root;
    message::AddStep step;
    std::optional<Enclosure> prepared; ///< A spare has laid out its cgroups already.

    /// Once, after the go-ahead.
    Enclosure take_enclosure() {
        return prepared ? std::move(*prepared) : Enclosure(step.status.id().cgroup(cgroup_root));
    }
};

} // namespace corral
