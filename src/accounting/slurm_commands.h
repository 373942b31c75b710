// Runs one of Slurm's own commands. Times are in UTC, and come as seconds since 1970.
#pragma once

#include "base/bytes.h"
#include "base/duration.h"
#include "base/fd.h"

namespace corral {

/// Its stdout. Blocks, for half a minute at the most. Throws Unsupported if there is no such
/// command, and Unavailable if it fails.
std::string slurm_output(const std::vector<std::string>& command);

/// The same for much output, which is left in a file. With `most_memory`, a command that takes
/// more fails.
Fd slurm_output_file(const std::vector<std::string>& command, Usec patience,
                     std::optional<Bytes> most_memory = {});

} // namespace corral
