// What a running job or step has used so far, as its cgroups tell.
#pragma once

#include "cgroup/cgroup.h"
#include "job/status.h"

namespace corral {

/// Where its usage is read. What has not started has none, and neither has a job of Slurm's, whose
/// steps may be in cgroups of Slurm's.
std::optional<Cgroup> counted_cgroup(const Status& status, const std::string& root);

/// Brings a copy of its record up to date. Gives the memory that it has now.
std::optional<MemoryUse> add_live_usage(Record& record, const Status& status,
                                        const std::string& root);

} // namespace corral
