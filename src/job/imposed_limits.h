// Limits that an administrator has put on a job's slice or a step's scope, past corral.
#pragma once

#include "cgroup/cgroup.h"
#include "job/grant.h"

namespace corral {

/// Those of the unit's cgroup that are tighter than the grant, in systemd's words.
std::vector<std::string> imposed_limits(const Cgroup& unit, const Grant& grant);

} // namespace corral
