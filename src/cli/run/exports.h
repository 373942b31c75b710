// --export: ALL, NONE, NAME and NAME=value, with commas between.
#pragma once

#include "job/request.h"

namespace corral::cli {

struct Exports {
    /// Fills in the environment, from this process's `own`.
    void apply(const std::vector<std::string>& own, Context& context) const;

    std::string list = "ALL";
    /// NONE goes with other items, an item may be empty, and the later of two wins.
    bool as_slurm = false;
    /// The quotes that hide a value's commas stay in it, as on Slurm's command line.
    bool keeps_quotes = false;
};

} // namespace corral::cli
