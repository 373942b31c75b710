// Finds what a requeue names among the batch jobs and elements that have ended.
#pragma once

#include "corrald/node.h"

namespace corral {

struct Revivals {
    /// By the places of their targets.
    std::map<size_t, jobs::Revival> found;
    /// The record of one of them is being written. In a moment, it will have ended.
    bool too_early = false;
};

void find_revivals(Node& node, const std::vector<Target>& targets,
                   std::function<void(Revivals, const std::exception_ptr&)> then);

} // namespace corral
