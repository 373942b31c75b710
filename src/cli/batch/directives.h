// Reads a script's #SBATCH and #PBS lines as sbatch does.
#pragma once

#include "cli/options.h"

namespace corral::cli {

struct Directives {
    /// As options of sbatch, in the order in which they count.
    std::vector<Given> given;
    /// What the user should know of them, for the job's stderr.
    std::vector<std::string> notices;
};

/// Throws "line 3: …" for a flag that sbatch does not have, or that one node cannot honour.
Directives read_directives(std::string_view script, bool with_pbs = true);

/// Adds what the words of a #PBS line ask for.
void read_pbs(const std::vector<std::string>& words, Directives& into);

} // namespace corral::cli
