// The corral command: finds the subcommand and runs it.
#include "base/program.h"
#include "cli/commands.h"
#include "cli/table.h"

#include <unistd.h>

namespace corral::cli {
namespace {

struct Command {
    std::string_view name;
    int (*run)(Invocation&);
    std::string_view summary;
};

/// A program of its own, so that the other commands do not load its codecs.
int bcast_command(Invocation& invocation) {
    invocation.require_local("bcast");
    std::string program = internal_program("corral-bcast");
    if (invocation.mode == Mode::Session)
        invocation.arguments.insert(invocation.arguments.begin(), "--session");
    std::vector<char*> argv{program.data()};
    for (std::string& argument : invocation.arguments)
        argv.push_back(argument.data());
    argv.push_back(nullptr);
    return check(execv(program.c_str(), argv.data()), "cannot run {}", program);
}

const std::initializer_list<Command> commands = {
    {"energy", energy_command, "Show the node's meters, watts and joules"},
    {"bcast", bcast_command, "Copy a file or tree to this node or to many"},
};

int dispatch(std::vector<std::string> arguments) {
    std::string summary = "Runs jobs in systemd units, and accounts for them.\n\nCommands:\n";
    for (const Command& command : commands)
        summary += format("  {:<9} {}\n", command.name, command.summary);

    Invocation invocation({});
    Flags flags("corral [OPTIONS] COMMAND ...", summary);
    bool version = false;
    flags.flag("--version", "Show the version", version);
    invocation.add_global_flags(flags);
    const auto words =
        flags.parse_until_command(arguments.empty() ? std::vector<std::string>{"-h"} : arguments);
    if (version) {
        print("corral " CORRAL_VERSION "\n");
        return 0;
    }
    if (words.empty())
        fail_invalid("name a command (see \"corral --help\")");
    invocation.arguments.assign(words.begin() + 1, words.end());
    for (const Command& command : commands)
        if (command.name == words.front())
            return command.run(invocation);
    fail_invalid("there is no command \"{}\" (see \"corral --help\")", words.front());
}

} // namespace
} // namespace corral::cli

int main(int argc, char** argv) {
    return corral::run_main(argc, argv, [](std::vector<std::string> arguments) {
        try {
            return corral::cli::dispatch(std::move(arguments));
        } catch (const corral::cli::HelpShown&) {
            return 0;
        }
    });
}
