// Slurm's words for why something was refused, which tools look for.
#pragma once

#include "base/error.h"

namespace corral::cli::slurm {

/// Empty if Slurm has none.
std::string_view words_for(ErrorCode code);

/// For a job or step that was not taken: prints corral's explanation, and then Slurm's words. Gives
/// the exit status.
int refuse(const Error& error, std::string_view preamble, bool of_step = false);

} // namespace corral::cli::slurm
