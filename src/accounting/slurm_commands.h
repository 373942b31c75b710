// Runs one of Slurm's own commands.
#pragma once

#include <string>
#include <vector>

namespace corral {

/// Its stdout, with times as seconds since 1970. Blocks, for half a minute at the most. Throws
/// Unsupported if there is no such command, and Unavailable if it fails.
std::string slurm_output(const std::vector<std::string>& command);

} // namespace corral
