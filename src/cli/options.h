// The option parser, for corral's commands and Slurm's. A table says what becomes of each flag.
#pragma once

#include "base/error.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace corral::cli {

enum class Takes {
    Nothing,
    Value,
    /// Only if it is joined on, as in --nice=5 or -I5.
    MaybeValue,
    /// Only as in --nice=5, -I=5 or -I5, so that -Kl is two flags.
    MaybeNumber,
};

enum class Use {
    Works,
    Ignored, ///< It would change nothing on one node.
    Noted,   ///< It is not acted on, and the job's stderr says so.
    Refused,
};

struct Option {
    /// With blanks between. The first is the one that it goes by.
    std::string names;
    char letter;
    Takes takes;
    Use use;
    /// Without it, an option that works is corral's flag of the same name.
    std::string help = {};
    /// The variable that stands in for it.
    std::string variable = {};

    std::string_view name() const { return std::string_view(names).substr(0, names.find(' ')); }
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

/// A value that a flag does not take.
struct BadValue : Error {
    BadValue(std::string_view name, const std::string& problem, ErrorCode cause = {})
        : Error(ErrorKind::InvalidArgument, cause, format("--{}: {}", name, problem)), flag(name) {}

    std::string flag;
};

enum class Flagging { Anywhere, BeforeCommand };
/// Slurm takes any beginning of a name, if it is that of only one option. corral does not, since a
/// new flag would then break scripts.
enum class Spelling { MayBeShort, InFull };

/// Throws for an option that is refused.
Arguments read_options(std::span<const Option> table, const std::vector<std::string>& words,
                       Flagging flagging, Spelling spelling = Spelling::MayBeShort);
/// Those that variables give, and `given` lacks.
std::vector<Given> options_of_environment(std::span<const Option> table, const Arguments& given);

} // namespace corral::cli
