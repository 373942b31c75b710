// Which machine this is, and which boot of it.
#pragma once

#include "base/duration.h"

#include <optional>
#include <string>

namespace corral {

std::string host_name();
std::string boot_id();
/// Whether this is a node of a Slurm cluster.
bool runs_slurmd();
/// In whole seconds. Nothing if it does not run.
std::optional<Usec> start_of_slurmd();
/// slurmd runs, or is enabled and so has only been stopped for a while.
bool belongs_to_slurm();
/// Whether a real Slurm's commands are installed and configured, as on a cluster's login node.
bool submits_to_slurm();

/// A variable of the Slurm job that this process is in. Empty outside one, and also in a job
/// of corral's, which has such variables too.
std::string slurms_variable(const char* name);

} // namespace corral
