#include "cli/run/run.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/run/keyboard_relay.h"
#include "cli/run/multi_prog.h"
#include "job/signal_names.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace corral::cli {
namespace {

/// --bcast: copies the program, and makes the command name the copy.
class ProgramCopy {
public:
    ProgramCopy(std::vector<std::string>& command, Request& request,
                const std::string& destination);

    void perform(Mode mode, const Id& job) const;

private:
    std::string source_;
    std::string destination_;
};

ProgramCopy::ProgramCopy(std::vector<std::string>& command, Request& request,
                         const std::string& destination) {
    const auto absolute = [&](const std::string& path) {
        return path.starts_with('/') ? path : request.context.cwd + "/" + path;
    };
    source_ = absolute(command.at(0));
    if (command[0].find('/') == std::string::npos)
        for (const std::string& folder : split(environment_or("PATH", ""), ':'))
            if (access(source_.c_str(), X_OK) < 0 &&
                access((absolute(folder) + "/" + command[0]).c_str(), X_OK) == 0)
                source_ = absolute(folder) + "/" + command[0];
    check(access(source_.c_str(), R_OK), "cannot broadcast {}", command[0]);
    const std::string name = source_.substr(source_.rfind('/') + 1);
    request.context.program_in_scratch = destination == "true";
    destination_ = destination == "true"
                       ? name
                       : absolute(destination) + (destination.ends_with('/') ? name : "");
    command[0] = destination_;
}

void ProgramCopy::perform(Mode mode, const Id& job) const {
    if (const int status = broadcast_for(mode, job, {"-f", "-p", "--", source_, destination_}))
        fail(ErrorKind::Failed, "nothing was run: the broadcast {}", describe_wait_status(status));
}

} // namespace

int broadcast_for(Mode mode, const Id& job, const std::vector<std::string>& arguments) {
    std::vector<std::string> words{internal_program("corral-bcast"), "--local", "-j", job.text()};
    if (mode == Mode::Session)
        words.emplace(words.begin() + 1, "--session");
    words.insert(words.end(), arguments.begin(), arguments.end());
    pid_t pid = 0;
    errno = posix_spawn(&pid, words[0].c_str(), nullptr, nullptr, to_argv(words).data(), environ);
    check(-errno, "cannot run {}", words[0]);
    int status = 0;
    check(waitpid(pid, &status, 0), "cannot wait for the broadcast");
    return status;
}

RunCommand::RunCommand(Invocation& invocation)
    : flags("corral run [OPTIONS] COMMAND [ARGUMENT...]",
            "Runs a command as a step, and waits for it. Inside a job it joins that job; "
            "otherwise it makes one."),
      launcher(invocation), invocation_(invocation) {
    asked.add_step_flags(flags);
    asked.add_job_flags(flags);
    asked.inherit_open_mode(invocation.enclosing_job());
    flags.option("--jobid", "ID", "Join that job (default: the one that you are in)",
                 [this](const std::string& text) { named_job_ = text; });
    flags.flag("--bcast",
               "Copy the program to the job's scratch folder, or to =DEST, and run the copy",
               [this](const std::string& text) { broadcast_ = text; });
    flags.flag("--multi-prog", "COMMAND is a file that gives each rank its own", multi_prog_);
    launcher.add_flags(flags);
    flags.examples("corral run -c 2 --summary xz -T2 -k big.tar\n"
                   "corral run -n 4 -l --mem 8G -t 2h ./solver\n"
                   "corral run -d -J train --gpus 1 python3 train.py");
}

int RunCommand::run(std::vector<std::string> command, const std::function<void(Request&)>& amend) {
    join_job(asked.request, named_job_.value_or(invocation_.enclosing_job()));
    if (multi_prog_ && broadcast_)
        fail_invalid("--multi-prog and --bcast cannot be combined");
    if (multi_prog_ && !command.empty())
        assign_rank_commands(command, asked.request);
    Request request = asked.finish();
    if (amend)
        amend(request);
    if (!broadcast_ || command.empty())
        return launcher.launch(command, std::move(request), asked);
    const ProgramCopy copy(command, request, *broadcast_);
    return launcher.launch(command, std::move(request), asked,
                           [&] { copy.perform(invocation_.mode, launcher.id().job()); });
}

AllocCommand::AllocCommand(Invocation& invocation)
    : flags("corral alloc [OPTIONS] [COMMAND [ARGUMENT...]]",
            "Makes a job and runs a command, or a shell, in it. Each \"corral run\" from there "
            "is a step of the job, which ends with the command."),
      launcher(invocation) {
    asked.add_step_flags(flags);
    asked.add_job_flags(flags);
    flags.flag("--no-shell", "Run nothing; return once the job has its resources", no_shell_);
    launcher.add_flags(flags);
    flags.examples("corral alloc -n 8 --mem 32G -t 1h\ncorral alloc -d -n 8 ./pipeline.sh");
}

int AllocCommand::run(std::vector<std::string> command,
                      const std::function<void(Request&)>& amend) {
    Request request = asked.finish();
    request.resources.allocate = true;
    Streams& streams = request.streams;
    if (no_shell_) {
        if (!command.empty())
            fail_invalid("--no-shell goes with no command");
        command = {"sleep", "infinity"};
        request.name = request.name.empty() ? "no-shell" : request.name;
        request.detach = true;
        streams.output = "none";
        asked.patience = asked.patience.value_or(longest_duration);
    }
    const bool redirected =
        streams.label || !(streams.input + streams.output + streams.error).empty();
    if (!request.detach && !redirected && in_foreground(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
        (command.empty() || isatty(STDERR_FILENO)))
        streams.pty = true;
    if (command.empty() && request.detach && !streams.pty)
        fail_invalid("a detached shell needs a terminal: add --pty, or name a command");
    if (command.empty())
        command.push_back(environment_or("SHELL", "/bin/sh"));
    if (amend)
        amend(request);
    return launcher.launch(command, std::move(request), asked);
}

int run_command(Invocation& invocation) {
    RunCommand command(invocation);
    return command.run(command.flags.parse_until_command(invocation.arguments));
}

int alloc_command(Invocation& invocation) {
    AllocCommand command(invocation);
    return command.run(command.flags.parse_until_command(invocation.arguments));
}

} // namespace corral::cli
