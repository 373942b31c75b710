// A process's I/O priority, for which libc has no function.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

namespace corral {

/// IOPRIO_WHO_PROCESS. Some releases of <linux/ioprio.h> are not C++: a parameter is named "class".
inline constexpr int io_priority_of_process = 1;

/// -1 if it cannot be read.
inline int io_priority_of(pid_t pid) {
    return static_cast<int>(syscall(SYS_ioprio_get, io_priority_of_process, pid));
}

/// False, with errno set, if the kernel refuses it.
inline bool set_own_io_priority(int priority) {
    return syscall(SYS_ioprio_set, io_priority_of_process, 0, priority) == 0;
}

} // namespace corral
