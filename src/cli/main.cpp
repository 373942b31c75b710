// The corral command: finds the subcommand and runs it.
#include "base/program.h"
#include "base/text.h"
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
    std::vector<std::string> words{internal_program("corral-bcast")};
    if (invocation.mode == Mode::Session)
        words.emplace_back("--session");
    words.insert(words.end(), invocation.arguments.begin(), invocation.arguments.end());
    return check(execv(words[0].c_str(), to_argv(words).data()), "cannot run {}", words[0]);
}

const std::initializer_list<Command> commands = {
    {"submit", submit_command, "Queue a batch script"},
    {"run", run_command, "Run a command as a step, and wait for it"},
    {"alloc", alloc_command, "Make a job, and run a shell or script in it"},
    {"map", map_command, "Run a file of commands, each contained and accounted"},
    {"rerun", rerun_command, "Submit an ended batch job again, or its failed elements"},
    {"shell", shell_command, "Open a shell in a running job"},
    {"ssh-proxy", ssh_proxy_command, "Serve ssh inside a job, for VS Code, scp and tunnels"},
    {"list", list_command, "List the jobs that run or wait"},
    {"status", status_command, "Show a job or step"},
    {"top", top_command, "Show the jobs' use, live"},
    {"wait", wait_command, "Wait for jobs or steps to end"},
    {"logs", logs_command, "Print a detached step's output"},
    {"attach", attach_command, "Connect to a detached step's terminal"},
    {"cancel", cancel_command, "End jobs or steps"},
    {"signal", signal_command, "Send their tasks a signal"},
    {"suspend", suspend_command, "Freeze them"},
    {"resume", resume_command, "Let them go on"},
    {"hold", hold_command, "Keep waiting jobs from starting"},
    {"release", release_command, "Let held jobs start"},
    {"requeue", requeue_command, "End a batch job's run, and queue it again"},
    {"update", update_command, "Change a time limit or a name, or a waiting job's request"},
    {"acct", acct_command, "Show the history, like sacct"},
    {"report", report_command, "Say why a job ended, and what to ask for next time"},
    {"energy", energy_command, "Show the node's meters, watts and joules"},
    {"bcast", bcast_command, "Copy a file or tree to this node or to many"},
    {"metrics", metrics_command, "Print figures for Prometheus"},
    {"reserve", reserve_command, "Book resources for some users, or list the bookings"},
    {"node", node_command, "Show, drain or reload the node"},
    {"doctor", doctor_command, "Say what on this machine would stop a feature"},
};

int dispatch(std::vector<std::string> arguments) {
    std::string summary = "Runs jobs in systemd units, and accounts for them.\n\nCommands:\n";
    for (const Command& command : commands)
        summary += format("  {:<10} {}\n", command.name, command.summary);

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
    hide_arguments_in_job("corral " + words.front());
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
