#include "cli/batch/login_environment.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <pwd.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace corral::cli {

std::vector<std::string> login_environment() {
    const passwd* user = getpwuid(getuid());
    if (!user)
        fail(ErrorKind::NotFound, "uid {} has no account, and so no login shell", getuid());
    const std::string shell = user->pw_shell;
    const std::vector<std::string> seed{
        format("HOME={}", user->pw_dir), format("USER={}", user->pw_name),
        format("LOGNAME={}", user->pw_name), "SHELL=" + shell, "PATH=/usr/local/bin:/usr/bin:/bin"};
    // A dash before its name makes any shell a login shell. What its profile prints comes before
    // the first NUL.
    const std::vector<std::string> command{"-" + shell.substr(shell.rfind('/') + 1), "-c",
                                           "/usr/bin/printf '\\0'; exec /usr/bin/env -0"};
    // Not a pipe, which something that the profile starts could hold open.
    const Fd output(check(memfd_create("login", MFD_CLOEXEC), "cannot run {}", shell));
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&streams, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid = 0;
    const int failure = posix_spawn(&pid, shell.c_str(), &streams, nullptr, to_argv(command).data(),
                                    to_argv(seed).data());
    posix_spawn_file_actions_destroy(&streams);
    if (failure)
        fail_with_errno(failure, "cannot run your login shell, " + shell);
    int status = 0;
    check(waitpid(pid, &status, 0), "cannot wait for {}", shell);
    check(lseek(output.get(), 0, SEEK_SET), "cannot read what {} said", shell);
    std::vector<std::string> variables = split(read_all(output.get(), 8 << 20), '\0');
    if (status != 0 || variables.size() < 2)
        fail(ErrorKind::Failed,
             "your login shell, {}, did not give its variables (does its profile "
             "exit, or start another program?)",
             shell);
    variables.erase(variables.begin());
    std::erase_if(variables, [](const std::string& variable) {
        return variable.starts_with("PWD=") || variable.starts_with("SHLVL=") ||
               variable.starts_with("_=");
    });
    return variables;
}

} // namespace corral::cli
