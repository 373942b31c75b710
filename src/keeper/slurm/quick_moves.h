// Spares Slurm's tasks the wait that comes with the first move between cgroups.
#pragma once

#include "keeper/process/timed_child.h"

namespace corral {

/// After a quiet time, the first move between cgroups waits for an RCU grace period, and those that
/// follow it closely do not. So while slurmstepd gets ready to fork its tasks, this process is
/// moved to where it is; by a child, since some kernels skip the wait when a process moves itself.
std::unique_ptr<TimedChild> hasten_moves(EventLoop& loop, Reaper& reaper,
                                         const std::string& own_cgroup);

} // namespace corral
