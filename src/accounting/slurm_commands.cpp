#include "accounting/slurm_commands.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/paths.h"
#include "base/text.h"

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace corral {
namespace {

constexpr size_t largest_answer = 256 << 20;

std::string read_back(const Fd& file) {
    lseek(file.get(), 0, SEEK_SET);
    return read_all(file.get(), largest_answer);
}

pid_t spawn(const std::vector<std::string>& command, const Fd& output, const Fd& errors) {
    // The user's own settings for sacct would change its columns.
    std::vector<std::string> environment{"SLURM_TIME_FORMAT=%s", "TZ=UTC0"};
    for (char** each = environ; *each; ++each)
        if (const std::string_view variable = *each; !variable.starts_with("SACCT_") &&
                                                     !variable.starts_with("TZ=") &&
                                                     !variable.starts_with("SLURM_TIME_FORMAT="))
            environment.emplace_back(variable);
    const Fd null = open_null();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, null.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
    pid_t pid = 0;
    int error = ENOENT;
    // A service's PATH has only the system's folders, and slurmd gives a health check none.
    for (const std::string& program :
         {command[0], "/usr/sbin/" + command[0], in_slurm_prefix("bin/" + command[0]),
          in_slurm_prefix("sbin/" + command[0])})
        if (error == ENOENT)
            error = posix_spawnp(&pid, program.c_str(), &actions, nullptr, to_argv(command).data(),
                                 to_argv(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        fail(ErrorKind::Unsupported, "cannot run {}: {}", command[0], describe_errno(error));
    return pid;
}

} // namespace

std::string slurm_output(const std::vector<std::string>& command) {
    return read_back(slurm_output_file(command, 30s));
}

Fd slurm_output_file(const std::vector<std::string>& command, Usec patience,
                     std::optional<Bytes> most_memory) {
    Fd output(check(memfd_create("output", MFD_CLOEXEC), "cannot make a file in memory"));
    const Fd errors(check(memfd_create("errors", MFD_CLOEXEC), "cannot make a file in memory"));
    const pid_t pid = spawn(command, output, errors);
    if (most_memory) {
        const auto size = static_cast<rlim_t>(most_memory->count());
        const rlimit memory{size, size};
        const rlimit no_dump{1, 1}; // 0 would not stop a dump to a pipe.
        prlimit(pid, RLIMIT_CORE, &no_dump, nullptr);
        prlimit(pid, RLIMIT_DATA, &memory, nullptr);
    }
    const Fd process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    pollfd exited{process.get(), POLLIN, 0};
    const bool in_time = poll(&exited, 1, static_cast<int>(patience / 1ms)) > 0;
    if (!in_time)
        kill(pid, SIGKILL);
    int status = 0;
    waitpid(pid, &status, 0);
    if (status != 0)
        fail(ErrorKind::Unavailable, "{} failed: {}", command[0],
             in_time ? ellipsize(printable(trim(read_back(errors) + read_back(output))), 200)
                     : "it took too long");
    lseek(output.get(), 0, SEEK_SET);
    return output;
}

} // namespace corral
