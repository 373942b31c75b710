// Where a process of Slurm's is, and how it gets into a cgroup of corral's.
#pragma once

#include "base/cpu_set.h"
#include "cgroup/cgroup.h"

namespace corral {

struct Placement {
    pid_t pid = 0;
    std::string cgroup = {}; ///< Below the v2 hierarchy's root.
    CpuSet cpus = {};
};

/// Nothing if it has exited.
std::optional<Placement> locate(const Fd& pidfd);

/// The cgroup of all of a step's tasks, given that of one of them or of its slurmstepd.
/// Empty if it is in no cgroup of Slurm's.
std::string slurms_step_cgroup(std::string_view cgroup_v2_path);

/// A process that has exited meanwhile is no error.
void move_process(pid_t pid, const Cgroup& destination);
void move_descendants(pid_t pid, const Cgroup& destination);

} // namespace corral
