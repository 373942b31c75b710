// What a job inherits from the process that asks for it: its group, priorities and limits.
//
// They are read from the kernel, so every client gets them, and none can claim more than it has.
#pragma once

#include "job/request.h"

namespace corral {

/// Fills in the context's caller, and bounds its limits by that process's own. Gives false, and
/// changes nothing, if /proc hides the process. Throws if it has gone, or is not that user's.
bool inherit_from_caller(Context& context, uid_t uid, pid_t pid);

/// In the kernel's ticks since the boot. Throws AccessDenied unless the process is that user's.
uint64_t start_time_of(uid_t uid, pid_t pid);

/// Soft and hard in turn, of the text of /proc/PID/limits.
std::vector<int64_t> parse_limits(std::string_view table);

/// What was asked for, but no higher than the hard limits in `own`, which also fills any gaps.
std::vector<int64_t> bound_limits(const std::vector<int64_t>& asked, std::vector<int64_t> own);

} // namespace corral
