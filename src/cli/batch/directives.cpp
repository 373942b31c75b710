#include "cli/batch/directives.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"

#include <algorithm>

namespace corral::cli {
namespace {

enum class Takes { Nothing, Value, ValueAfterEquals };
enum class Use {
    Flag,    ///< "corral submit" has it.
    Ignored, ///< It would change nothing on one node.
    Noted,   ///< It is not acted on, and the job's stderr says so.
    Refused,
};

struct Spelling {
    std::string_view name;
    char letter;
    Takes takes;
    Use use;
    /// After "SBATCH_".
    const char* variable = nullptr;
    /// corral's name for it, if that is another.
    std::string_view flag = {};
};

constexpr auto spellings() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return std::to_array<Spelling>({
        {"account", 'A', Value, Flag, "ACCOUNT"},
        {"acctg-freq", 0, Value, Ignored},
        {"array", 'a', Value, Flag, "ARRAY_INX"},
        {"batch", 0, Value, Ignored},
        {"bb", 0, Value, Refused},
        {"bbf", 0, Value, Refused},
        {"begin", 'b', Value, Flag},
        {"chdir", 'D', Value, Flag},
        {"cluster", 0, Value, Ignored},
        {"cluster-constraint", 0, Value, Ignored},
        {"clusters", 'M', Value, Ignored},
        {"comment", 0, Value, Flag},
        {"constraint", 'C', Value, Flag, "CONSTRAINT"},
        {"container", 0, Value, Refused},
        {"contiguous", 0, Nothing, Ignored},
        {"core-spec", 'S', Value, Noted},
        {"cores-per-socket", 0, Value, Noted},
        {"cpu-freq", 0, Value, Noted},
        {"cpus-per-gpu", 0, Value, Flag, "CPUS_PER_GPU"},
        {"cpus-per-task", 'c', Value, Flag},
        {"deadline", 0, Value, Refused},
        {"delay-boot", 0, Value, Ignored},
        {"dependency", 'd', Value, Flag},
        {"distribution", 'm', Value, Noted},
        {"error", 'e', Value, Flag, "ERROR"},
        {"exclude", 'x', Value, Ignored},
        {"exclusive", 0, ValueAfterEquals, Flag, "EXCLUSIVE"},
        {"export", 0, Value, Flag, "EXPORT"},
        {"export-file", 0, Value, Refused},
        {"extra-node-info", 'B', Value, Noted},
        {"get-user-env", 0, ValueAfterEquals, Ignored},
        {"gid", 0, Value, Refused},
        {"gpu-bind", 0, Value, Noted},
        {"gpu-freq", 0, Value, Noted},
        {"gpus", 'G', Value, Flag, "GPUS"},
        {"gpus-per-node", 0, Value, Flag, "GPUS_PER_NODE", "gpus"},
        {"gpus-per-socket", 0, Value, Refused},
        {"gpus-per-task", 0, Value, Flag, "GPUS_PER_TASK"},
        {"gres", 0, Value, Flag, "GRES"},
        {"gres-flags", 0, Value, Ignored},
        {"hint", 0, Value, Flag, "HINT"},
        {"hold", 'H', Nothing, Flag},
        {"ignore-pbs", 0, Nothing, Ignored},
        {"input", 'i', Value, Flag, "INPUT"},
        {"job-name", 'J', Value, Flag, "JOB_NAME"},
        {"kill-on-invalid-dep", 0, Value, Flag},
        {"licenses", 'L', Value, Noted},
        {"mail-type", 0, Value, Flag},
        {"mail-user", 0, Value, Flag},
        {"mcs-label", 0, Value, Ignored},
        {"mem", 0, Value, Flag, "MEM_PER_NODE"},
        {"mem-bind", 0, Value, Noted},
        {"mem-per-cpu", 0, Value, Flag, "MEM_PER_CPU"},
        {"mem-per-gpu", 0, Value, Flag, "MEM_PER_GPU"},
        {"mincpus", 0, Value, Flag},
        {"network", 0, Value, Ignored},
        {"nice", 0, ValueAfterEquals, Flag},
        {"no-kill", 'k', ValueAfterEquals, Ignored},
        {"no-requeue", 0, Nothing, Flag, "NO_REQUEUE"},
        {"nodefile", 'F', Value, Ignored},
        {"nodelist", 'w', Value, Ignored},
        {"nodes", 'N', Value, Flag},
        {"ntasks", 'n', Value, Flag},
        {"ntasks-per-core", 0, Value, Ignored},
        {"ntasks-per-gpu", 0, Value, Flag},
        {"ntasks-per-node", 0, Value, Flag},
        {"ntasks-per-socket", 0, Value, Noted},
        {"open-mode", 0, Value, Flag, "OPEN_MODE"},
        {"output", 'o', Value, Flag, "OUTPUT"},
        {"overcommit", 'O', Nothing, Flag, "OVERCOMMIT"},
        {"oversubscribe", 's', Nothing, Ignored},
        {"parsable", 0, Nothing, Ignored},
        {"partition", 'p', Value, Flag, "PARTITION"},
        {"prefer", 0, Value, Ignored},
        {"priority", 0, Value, Noted},
        {"profile", 0, Value, Ignored},
        {"propagate", 0, ValueAfterEquals, Ignored},
        {"qos", 'q', Value, Flag, "QOS"},
        {"quiet", 'Q', Nothing, Ignored},
        {"reboot", 0, Nothing, Noted},
        {"requeue", 0, Nothing, Flag, "REQUEUE"},
        {"reservation", 0, Value, Flag, "RESERVATION"},
        {"signal", 0, Value, Flag, "SIGNAL"},
        {"sockets-per-node", 0, Value, Noted},
        {"spread-job", 0, Nothing, Ignored},
        {"switches", 0, Value, Ignored},
        {"tasks-per-node", 0, Value, Flag, nullptr, "ntasks-per-node"},
        {"test-only", 0, Nothing, Refused},
        {"thread-spec", 0, Value, Noted},
        {"threads-per-core", 0, Value, Flag, "THREADS_PER_CORE"},
        {"time", 't', Value, Flag, "TIMELIMIT"},
        {"time-min", 0, Value, Ignored},
        {"tmp", 0, Value, Noted},
        {"uid", 0, Value, Refused},
        {"use-min-nodes", 0, Nothing, Ignored},
        {"verbose", 'v', Nothing, Ignored},
        {"wait", 'W', Nothing, Flag, "WAIT"},
        {"wait-all-nodes", 0, Value, Ignored},
        {"wckey", 0, Value, Ignored},
        {"workdir", 0, Value, Flag, nullptr, "chdir"},
    });
    // clang-format on
}

constexpr auto sbatch_flags = spellings();

/// Any beginning of a name will do, if it is that of only one.
const Spelling& find_long(std::string_view name) {
    std::vector<const Spelling*> found;
    std::vector<std::string> names;
    for (const Spelling& each : sbatch_flags) {
        if (each.name == name)
            return each;
        if (!name.empty() && each.name.starts_with(name)) {
            found.push_back(&each);
            names.push_back(format("--{}", each.name));
        }
    }
    if (found.empty())
        fail_invalid("sbatch has no flag --{}", ellipsize(name, 40));
    if (found.size() > 1)
        fail_invalid("--{} could be any of {}", name, join(names, ", "));
    return *found[0];
}

const Spelling& find_short(char letter) {
    const auto* found = std::ranges::find(sbatch_flags, letter, &Spelling::letter);
    if (found == sbatch_flags.end())
        fail_invalid("sbatch has no flag -{}", letter);
    return *found;
}

/// Whether the next letter begins the value of a variable, as in --export=ALL,NAME=.
bool awaits_exported_value(const std::vector<std::string>& so_far) {
    const std::string& word = so_far.back();
    const bool joined = word.starts_with("--export=");
    return word.ends_with('=') && word != "--export=" &&
           (joined || (so_far.size() > 1 && so_far[so_far.size() - 2] == "--export"));
}

/// Up to a comment, with quotes and backslashes taken off. Nothing is expanded. --export keeps the
/// quotes around a value, which hide its commas.
std::vector<std::string> words_of(std::string_view line) {
    std::vector<std::string> found;
    bool in_word = false;
    char quote = 0;
    bool keeps_quote = false;
    for (size_t at = 0; at < line.size() && (quote || line[at] != '#'); ++at) {
        const char letter = line[at];
        const bool gap = !quote && (letter == ' ' || letter == '\t');
        if (!gap && !in_word)
            found.emplace_back();
        in_word = !gap;
        if (letter == '\\' && at + 1 < line.size()) {
            found.back() += line[++at];
        } else if (quote ? letter == quote : letter == '"' || letter == '\'') {
            keeps_quote = quote ? keeps_quote : awaits_exported_value(found);
            found.back().append(keeps_quote ? 1 : 0, letter);
            quote = quote ? '\0' : letter;
        } else if (!gap) {
            found.back() += letter;
        }
    }
    if (quote)
        fail_invalid("a quote ({}) is not closed", quote);
    return found;
}

class LineReader {
public:
    LineReader(int number, std::string_view text, Directives& into)
        : number_(number), words_(words_of(text)), into_(into) {}

    void read() {
        while (next_ < words_.size()) {
            const std::string& word = words_[next_++];
            if (word == "hetjob" || word == "packjob" || word == ":")
                fail_invalid("corral runs on one node, and has no heterogeneous jobs");
            if (word.starts_with("–") || word.starts_with("—") || word.starts_with("\xc2\xa0"))
                fail_invalid("\"{}\" starts with a typographic dash or space; type it again",
                             ellipsize(word, 40));
            if (!word.starts_with('-') || word.size() == 1)
                fail_invalid("\"{}\" is not a flag (quote a value that has spaces, and put none "
                             "around \"=\")",
                             ellipsize(word, 40));
            word[1] == '-' ? read_long(std::string_view(word).substr(2))
                           : read_short(std::string_view(word).substr(1));
        }
    }

private:
    void read_long(std::string_view word) {
        const auto [name, value] = cut(word, '=');
        const Spelling& flag = find_long(name);
        if (name.size() < word.size() && flag.takes == Takes::Nothing)
            fail_invalid("--{} takes no value", flag.name);
        add(flag, name.size() < word.size() ? std::optional(value) : std::nullopt);
    }

    void read_short(std::string_view letters) {
        for (; !letters.empty(); letters.remove_prefix(1)) {
            const Spelling& flag = find_short(letters[0]);
            if (flag.takes != Takes::Nothing && letters.size() > 1)
                return add(flag, letters.substr(1));
            add(flag, std::nullopt);
        }
    }

    void add(const Spelling& flag, std::optional<std::string_view> value) {
        if (!value && flag.takes == Takes::Value && next_ == words_.size())
            fail_invalid("--{} needs a value", flag.name);
        if (!value && flag.takes == Takes::Value)
            value = words_[next_++];
        if (flag.use == Use::Refused)
            fail_invalid("corral cannot honour --{}; take it out to run the script here",
                         flag.name);
        const std::string notice = format("#SBATCH --{} has no effect here", flag.name);
        if (flag.use == Use::Noted && lowercase(value.value_or("")) != "none" &&
            std::ranges::count(into_.notices, notice) == 0)
            into_.notices.push_back(notice);
        // --exclusive=user and its like still share the node.
        if (flag.use == Use::Flag && !(flag.name == "exclusive" && value))
            into_.given.push_back({number_, std::string(flag.flag.empty() ? flag.name : flag.flag),
                                   std::string(value.value_or("true"))});
    }

    int number_;
    std::vector<std::string> words_;
    size_t next_ = 0;
    Directives& into_;
};

} // namespace

Directives read_directives(std::string_view script) {
    constexpr std::string_view marker = "#SBATCH";
    Directives directives;
    bool has_pbs = false;
    bool in_body = false;
    for (int number = 1; !script.empty(); ++number) {
        const auto [line, rest] = cut(script, '\n');
        script = rest;
        in_body = in_body || (!trim(line).empty() && !trim(line).starts_with('#'));
        has_pbs = has_pbs || (!in_body && line.starts_with("#PBS"));
        if (!line.starts_with(marker))
            continue;
        if (in_body) {
            directives.notices.push_back(
                format("#SBATCH lines count only before the first command, so line {} and those "
                       "after it have no effect",
                       number));
            break;
        }
        try {
            LineReader(number, line.substr(marker.size()), directives).read();
        } catch (const Error& error) {
            fail_invalid("line {}: {}", number, error.what());
        }
    }
    if (has_pbs)
        directives.notices.emplace_back("#PBS lines have no effect here");
    return directives;
}

std::vector<Directive> directives_of_environment() {
    std::vector<Directive> given;
    for (const Spelling& flag : sbatch_flags)
        if (const std::string value =
                flag.variable ? environment_or(format("SBATCH_{}", flag.variable).c_str(), "") : "";
            !value.empty())
            given.push_back({0, std::string(flag.flag.empty() ? flag.name : flag.flag),
                             flag.takes == Takes::Value ? value : "true"});
    return given;
}

} // namespace corral::cli
