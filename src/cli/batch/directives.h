// Reads a script's #SBATCH lines as sbatch does, and spells them as the flags of "corral submit".
#pragma once

#include <string>
#include <vector>

namespace corral::cli {

struct Directive {
    int line = 0;
    /// The long name, without dashes.
    std::string name;
    /// "true" for a flag without a value.
    std::string value;

    bool operator==(const Directive&) const = default;
};

struct Directives {
    /// In the order of the script.
    std::vector<Directive> given;
    /// What the user should know of them, for the job's stderr.
    std::vector<std::string> notices;
};

/// Throws "line 3: …" for a flag that sbatch does not have, or that one node cannot honour.
Directives read_directives(std::string_view script);

/// Those that SBATCH_* variables give, which win over the script's.
std::vector<Directive> directives_of_environment();

} // namespace corral::cli
