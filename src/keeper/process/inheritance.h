// Gives a new process the group, priorities and limits of the one that asked for its step.
#pragma once

#include "protocol/messages.h"

#include <sys/resource.h>

#include <array>

namespace corral {

/// The limits that this process has. A keeper reads them once for all the processes that it starts.
using Rlimits = std::array<rlimit, RLIM_NLIMITS>;
Rlimits own_rlimits();

/// The caller's group if the user is still in it, or else the user's own.
gid_t group_for(const Identity& user, const Context& context);

/// Call it while still root. Gives a line for the user about each thing that it could not pass on.
std::string inherit_as_root(const Identity& user, const Context& context, Rlimits& own);

/// Call it last, since a low limit could stop what comes before the exec.
void set_rlimits(const std::vector<int64_t>& wanted, const Rlimits& own);

} // namespace corral
