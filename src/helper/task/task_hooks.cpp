#include "helper/task/task_hooks.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/program.h"
#include "base/text.h"
#include "job/program_search.h"
#include "job/signal_names.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace corral {
namespace {

constexpr size_t largest_hook_output = 8 << 20;

[[noreturn]] void become(const std::vector<std::string>& command) {
    execvp(command.at(0).c_str(), to_argv(command).data());
    const int cause = errno;
    complain(describe_exec_failure(command[0], cause));
    _exit(exit_status_for_exec(cause));
}

} // namespace

HookResult run_hook(const std::string& program, const std::vector<std::string>& words,
                    const std::vector<std::string>* environment) {
    // Not a pipe, which something that it starts could hold open.
    const Fd output(check(memfd_create("hook", MFD_CLOEXEC), "cannot run {}", program));
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&streams, output.get(), STDOUT_FILENO);
    if (environment)
        posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid = 0;
    const int failure = posix_spawn(&pid, program.c_str(), &streams, nullptr, to_argv(words).data(),
                                    environment ? to_argv(*environment).data() : environ);
    posix_spawn_file_actions_destroy(&streams);
    if (failure)
        fail_with_errno(failure, "cannot run " + program);
    HookResult result;
    check(waitpid(pid, &result.status, 0), "cannot wait for {}", program);
    check(lseek(output.get(), 0, SEEK_SET), "cannot read what {} said", program);
    result.output = read_all(output.get(), largest_hook_output);
    return result;
}

void run_task_prolog(const std::string& program) {
    const HookResult result = run_hook(program, {program});
    for (const std::string& line : split(result.output, '\n')) {
        const auto [verb, rest] = cut(trim(line), ' ');
        const auto [name, value] = cut(trim(rest), '=');
        if (verb == "export")
            setenv(std::string(trim(name)).c_str(), std::string(value).c_str(), 1);
        else if (verb == "unset")
            unsetenv(std::string(name).c_str());
        else if (verb == "print")
            write_all(STDOUT_FILENO, format("{}\n", trim(rest)));
    }
    if (result.status != 0)
        fail(ErrorKind::Failed, "the task prolog {} {}", program,
             describe_wait_status(result.status));
}

void run_task(const std::vector<std::string>& command, const std::string& epilog) {
    if (epilog.empty())
        become(command);
    // Signals go to the task's process group, and so reach the command.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const auto run_to_end = [&](const std::vector<std::string>& words) {
        const pid_t pid = check(fork(), "cannot run {}", words[0]);
        if (pid == 0) {
            sigprocmask(SIG_SETMASK, &before, nullptr);
            become(words);
        }
        int status = 0;
        check(waitpid(pid, &status, 0), "cannot wait for {}", words[0]);
        return status;
    };
    const int status = run_to_end(command);
    run_to_end({epilog});
    if (WIFSIGNALED(status)) {
        const rlimit no_core{};
        setrlimit(RLIMIT_CORE, &no_core);
        sigdelset(&all, WTERMSIG(status));
        std::signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_SETMASK, &all, nullptr);
        raise(WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

} // namespace corral
