// Slurm's words for why a job was not taken, which tools look for.
#pragma once

#include "base/error.h"

namespace corral::cli::slurm {

struct Refusal {
    /// Empty if Slurm has no words for it.
    std::string text;
    int exit_status = 1;
    /// Slurm's controller would have said it, and the command would put its own words before.
    bool from_controller = false;
};

Refusal refusal_for(const Error& error, bool of_step);

/// Prints corral's explanation, and then Slurm's words. Gives the exit status.
int refuse(const Error& error, std::string_view preamble, bool of_step = false);

} // namespace corral::cli::slurm
