// Reads flags as Slurm's commands do, by a table that says what becomes of each.
#pragma once

#include "base/error.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace corral::cli::slurm {

enum class Takes {
    Nothing,
    Value,
    /// Only if it is joined on, as in --nice=5 or -I5.
    MaybeValue,
};

enum class Use {
    Works,
    Ignored, ///< It would change nothing on one node.
    Noted,   ///< It is not acted on, and the job's stderr says so.
    Refused,
};

struct Option {
    /// With blanks between. The first is the one that it goes by.
    std::string_view names;
    char letter;
    Takes takes;
    Use use;
    /// Without it, an option that works is corral's flag of the same name.
    std::string_view help = {};
    /// The variable that stands in for it.
    std::string variable = {};

    std::string_view name() const { return names.substr(0, names.find(' ')); }
};

struct Given {
    std::string name;
    /// "true" if it has none.
    std::string value;
    /// Where it stood, if not on the command line: "line 3", "SBATCH_TIMELIMIT".
    std::string place = {};
};

struct Arguments {
    bool has(std::string_view name) const { return last(name).has_value(); }
    std::optional<std::string> last(std::string_view name) const;
    /// What stands between the commas of all its values.
    std::vector<std::string> list(std::string_view name) const;

    std::vector<Given> options;
    std::vector<std::string> rest;
};

/// A mistake in how flags are written, as against one in a value.
struct UsageError : Error {
    explicit UsageError(const std::string& message) : Error(ErrorKind::InvalidArgument, message) {}
};

enum class Flagging { Anywhere, BeforeCommand };

/// Any beginning of a name will do, if it is that of only one option. Throws for a refused one.
Arguments read_options(std::span<const Option> table, const std::vector<std::string>& words,
                       Flagging flagging);
/// Those that variables give, and `given` lacks.
std::vector<Given> options_of_environment(std::span<const Option> table, const Arguments& given);

} // namespace corral::cli::slurm
