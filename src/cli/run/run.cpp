// corral run and corral alloc.
#include "base/text.h"
#include "cli/commands.h"
#include "cli/run/keyboard_relay.h"
#include "cli/run/launcher.h"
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
    std::vector<std::string> words{internal_program("corral-bcast"),
                                   "--local",
                                   "-f",
                                   "-p",
                                   "-j",
                                   job.text(),
                                   "--",
                                   source_,
                                   destination_};
    if (mode == Mode::Session)
        words.emplace(words.begin() + 1, "--session");
    pid_t pid = 0;
    errno = posix_spawn(&pid, words[0].c_str(), nullptr, nullptr, to_argv(words).data(), environ);
    check(-errno, "cannot run {}", words[0]);
    int status = 0;
    check(waitpid(pid, &status, 0), "cannot wait for the broadcast");
    if (status != 0)
        fail(ErrorKind::Failed, "nothing was run: the broadcast {}", describe_wait_status(status));
}

} // namespace

int run_command(Invocation& invocation) {
    Flags flags("corral run [OPTIONS] COMMAND [ARGUMENT...]",
                "Runs a command as a step, and waits for it. Inside a job it joins that job; "
                "otherwise it makes one.");
    RequestFlags asked;
    asked.add_step_flags(flags);
    asked.add_job_flags(flags);
    asked.inherit_open_mode(invocation.enclosing_job());
    std::optional<std::string> named_job;
    flags.option("--jobid", "ID", "Join that job (default: $CORRAL_JOB_ID)",
                 [&](const std::string& text) { named_job = text; });
    std::optional<std::string> broadcast;
    flags.flag("--bcast",
               "Copy the program to the job's scratch folder, or to =DEST, and run the copy",
               [&](const std::string& text) { broadcast = text; });
    Launcher launcher(invocation, flags);
    flags.examples("corral run -c 2 --summary xz -T2 -k big.tar\n"
                   "corral run -n 4 -l --mem 8G -t 2h ./solver\n"
                   "corral run -d -J train --gpus 1 python3 train.py");
    std::vector<std::string> command = flags.parse_until_command(invocation.arguments);

    Request request = asked.finish();
    join_job(request, named_job.value_or(invocation.enclosing_job()));
    if (!broadcast || command.empty())
        return launcher.launch(command, std::move(request), asked.patience);
    const ProgramCopy copy(command, request, *broadcast);
    return launcher.launch(command, std::move(request), asked.patience,
                           [&] { copy.perform(invocation.mode, launcher.id().job()); });
}

int alloc_command(Invocation& invocation) {
    Flags flags("corral alloc [OPTIONS] [COMMAND [ARGUMENT...]]",
                "Makes a job and runs a command, or a shell, in it. Each \"corral run\" from there "
                "is a step of the job, which ends with the command.");
    RequestFlags asked;
    asked.add_step_flags(flags);
    asked.add_job_flags(flags);
    Launcher launcher(invocation, flags);
    flags.examples("corral alloc -n 8 --mem 32G -t 1h\ncorral alloc -d -n 8 ./pipeline.sh");
    std::vector<std::string> command = flags.parse_until_command(invocation.arguments);

    Request request = asked.finish();
    request.resources.allocate = true;
    Streams& streams = request.streams;
    const bool redirected =
        streams.label || !(streams.input + streams.output + streams.error).empty();
    if (!request.detach && !redirected && in_foreground(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
        (command.empty() || isatty(STDERR_FILENO)))
        streams.pty = true;
    if (command.empty() && request.detach && !streams.pty)
        fail_invalid("a detached shell needs a terminal: add --pty, or name a command");
    if (command.empty())
        command.push_back(environment_or("SHELL", "/bin/sh"));
    return launcher.launch(command, std::move(request), asked.patience);
}

} // namespace corral::cli
