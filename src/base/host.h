// Which machine this is, and which boot of it.
#pragma once

#include <string>

namespace corral {

std::string host_name();
std::string boot_id();
/// Whether this is a node of a Slurm cluster.
bool runs_slurmd();

} // namespace corral
