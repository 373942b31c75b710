#include "helper/broadcast/process.h"

#include "base/error.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace corral::broadcast {
namespace {

constexpr Usec grace = 500ms;
constexpr Usec tool_patience = 2min;
constexpr size_t largest_output = 16 << 20;

} // namespace

Process::Process(const std::vector<std::string>& command, Streams streams, Terminal terminal)
    : name_(command.at(0).substr(command[0].rfind('/') + 1)) {
    const std::vector<char*> argv = to_argv(command);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                 (terminal == Terminal::Detached ? POSIX_SPAWN_SETSID : 0));
    const int error = posix_spawnp(&pid_, argv[0], &actions, &attributes, argv.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        fail_with_errno(error, "cannot run " + command[0]);

    pidfd_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
    if (!pidfd_) {
        const int cause = errno;
        kill(pid_, SIGKILL);
        waitpid(pid_, nullptr, 0);
        fail_with_errno(cause, "cannot watch " + name_);
    }
}

Process::~Process() {
    if (status_)
        return;
    terminate();
    if (wait(std::max(*terminated_ + grace - monotonic_now(), 0us)))
        return;
    kill(pid_, SIGKILL);
    wait(grace); // One that hangs on a dead disk is left behind, or it would stop everyone.
}

void Process::terminate() {
    if (status_ || terminated_)
        return;
    terminated_ = monotonic_now();
    kill(pid_, SIGTERM);
    kill(pid_, SIGCONT);
}

bool Process::wait(Usec patience) {
    pollfd ended{pidfd_.get(), POLLIN, 0};
    if (!status_ && poll(&ended, 1, static_cast<int>(patience / 1ms)) > 0)
        waitpid(pid_, &status_.emplace(), 0);
    return status_.has_value();
}

std::string Process::fate() const {
    if (!status_)
        return name_ + " closed its output";
    if (WIFSIGNALED(*status_))
        return format("{} was killed by signal {}", name_, WTERMSIG(*status_));
    return format("{} exited with status {}", name_, WEXITSTATUS(*status_));
}

std::string output_of(std::vector<std::string> command) {
    const std::string tool = command.at(0);
    command.insert(command.begin(), {"env", "LC_ALL=C"});
    const Fd nothing = make_memory_file("");
    const Fd output(check(memfd_create("output", MFD_CLOEXEC), "cannot run {}", tool));
    const Fd errors(check(memfd_create("errors", MFD_CLOEXEC), "cannot run {}", tool));
    Process process(command, {nothing.get(), output.get(), errors.get()});
    if (!process.wait(tool_patience))
        fail(ErrorKind::Unavailable, "{} did not answer in {}", tool,
             format_duration(tool_patience));
    const auto content = [](const Fd& file) {
        lseek(file.get(), 0, SEEK_SET);
        return read_all(file.get(), largest_output);
    };
    if (!process.succeeded())
        fail(ErrorKind::Failed, "{} failed: {}", tool, trim(content(errors) + content(output)));
    return content(output);
}

} // namespace corral::broadcast
