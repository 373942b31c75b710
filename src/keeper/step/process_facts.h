// What the kernel says of a task's processes.
#pragma once

#include "cgroup/cgroup.h"

namespace corral {

/// Whether it does job control, as a shell at a prompt does. Such a one ignores SIGTERM.
bool is_interactive_shell(pid_t pid);

/// False for one whose stdin and stdout are both /dev/null, as a daemon's are.
bool may_have_output(pid_t pid);

/// Those of all its threads.
std::vector<pid_t> children_of_process(pid_t pid);

/// The rest of the process group of that leader, which started in that cgroup. Found through the
/// cgroup, since the group's number may be another's once the leader has been reaped.
std::vector<pid_t> followers_of(pid_t leader, const Cgroup& cgroup);

/// Like "3 processes (sleep, tee)".
std::string describe_processes(const std::vector<pid_t>& pids);

} // namespace corral
