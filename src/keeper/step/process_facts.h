// What /proc says of a task's process.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace corral {

/// Whether it does job control, as a shell at a prompt does. Such a one ignores SIGTERM.
bool is_interactive_shell(pid_t pid);

/// False for one whose stdin and stdout are both /dev/null, as a daemon's are.
bool may_have_output(pid_t pid);

/// Like "3 processes (sleep, tee)".
std::string describe_processes(const std::vector<pid_t>& pids);

} // namespace corral
