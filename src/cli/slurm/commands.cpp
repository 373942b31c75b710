#include "cli/slurm/commands.h"

#include "base/program.h"
#include "base/text.h"
#include "cli/describe.h"
#include "cli/screen.h"
#include "cli/slurm/figures.h"
#include "cli/table.h"
#include "job/request.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <map>

namespace corral::cli::slurm {
namespace {

std::string help_of(const Option& option, const Command& command, Invocation& invocation) {
    const std::string flag =
        format("{}--{}{}", option.letter ? format("-{}, ", option.letter) : "", option.name(),
               option.takes == Takes::Value        ? "=VALUE"
               : option.takes == Takes::MaybeValue ? "[=VALUE]"
                                                   : "");
    return help_entry(flag, option.help.empty() ? command.describe(invocation, option.name())
                                                : option.help);
}

std::string help_of(const Command& command, Invocation& invocation) {
    std::string text = format("Usage: {}\n{}\n\nOptions:\n", command.usage, command.summary);
    std::map<Use, std::string> others;
    for (const Option& option : command.options) {
        if (option.use == Use::Works)
            text += help_of(option, command, invocation);
        else
            others[option.use] += format("--{} ", option.name());
    }
    for (const auto& [use, names] : others)
        text +=
            format("\n{}:\n", use == Use::Ignored ? "Without effect on one node"
                              : use == Use::Noted ? "Without effect, as the job's stderr then says"
                                                  : "Refused") +
            filled("  ", trim(names), 2, help_width());
    return text + "\nThis is corral's command of that name; see corral-slurm-commands(1).\n";
}

/// With the options that all have. Where -h is for something else, --help has no letter.
Command find_command(std::string_view name) {
    const std::map<std::string_view, Command (*)()> all{
        {"sacct", sacct},   {"sacctmgr", sacctmgr}, {"salloc", salloc},   {"sattach", sattach},
        {"sbatch", sbatch}, {"sbcast", sbcast},     {"scancel", scancel}, {"scontrol", scontrol},
        {"seff", seff},     {"sinfo", sinfo},       {"squeue", squeue},   {"srun", srun},
        {"sshare", sshare}, {"sstat", sstat}};
    if (!all.contains(name))
        fail_invalid("call this program through a link named after one of Slurm's commands");
    Command command = all.at(name)();
    const bool h_is_free = std::ranges::count(command.options, 'h', &Option::letter) == 0;
    command.options.push_back(
        {"help usage", h_is_free ? 'h' : '\0', Takes::Nothing, Use::Works, "Show this help"});
    command.options.push_back(
        {"version", 'V', Takes::Nothing, Use::Works, "Show the version of Slurm that it follows"});
    return command;
}

std::string& typed_line() {
    static std::string line;
    return line;
}

} // namespace

const std::string& submit_line() {
    return typed_line();
}

void take_identity(const Arguments& given) {
    const auto name = given.last("uid");
    const auto named_group = given.last("gid");
    if (!name && !named_group)
        return;
    if (getuid() != 0)
        throw UsageError(format("--{} only permitted by root user", name ? "uid" : "gid"));
    const passwd* user = getpwuid(name ? parse_user(*name) : 0);
    if (!user)
        fail_invalid("Invalid --uid specification");
    const gid_t group = named_group ? parse_group(*named_group) : user->pw_gid;
    check(initgroups(user->pw_name, group), "cannot take the groups of {}", user->pw_name);
    check(setgid(group), "cannot join group {}", group);
    check(setuid(user->pw_uid), "cannot become {}", user->pw_name);
}

void say_error(std::string_view message) {
    complain(format("error: {}", message));
}

int run_slurm_command(std::string_view name, const std::vector<std::string>& words) {
    const Command command = find_command(name);
    constexpr std::string_view cut_mark = "…";
    std::string& line = typed_line() =
        std::string(name) + (words.empty() ? "" : " ") + join(words, " ");
    if (line.size() > longest_submit_line)
        line.replace(longest_submit_line - cut_mark.size(), std::string::npos, cut_mark);
    Invocation invocation({});
    try {
        Arguments given = read_options(command.options, words, command.flagging);
        if (given.has("help") || given.has("version")) {
            print(given.has("help") ? help_of(command, invocation)
                                    : format("slurm {}\n", slurm_version));
            return 0;
        }
        const std::vector<Given> implied = options_of_environment(command.options, given);
        given.options.insert(given.options.begin(), implied.begin(), implied.end());
        return command.run(invocation, given);
    } catch (const UsageError& error) {
        complain(error.what());
        std::fprintf(stderr, "Try \"%s --help\" for more information\n",
                     program_invocation_short_name);
        return command.describe ? 255 : 1; // Those that make jobs have that status for it.
    } catch (const Error& error) {
        say_error(error.what());
        return 1;
    }
}

} // namespace corral::cli::slurm
