// Tells a client that a signal is going to every step of its job, so that it does not pass on to
// its own step what that gets anyway. The signal carries the job's number as its value.
#pragma once

#include "job/id.h"

#include <sys/signalfd.h>

#include <csignal>

namespace corral {

/// The kernel cannot mark a signal to a whole process group, so each member must get its own.
inline bool needs_mark(int signal, const Id& target) {
    return !target.is_step() && signal != SIGKILL && signal != SIGSTOP;
}

inline void signal_with_mark(pid_t pid, int signal, const Id& job) {
    sigval mark{};
    mark.sival_int = static_cast<int>(job.job_number());
    sigqueue(pid, signal, mark);
}

inline bool bears_mark(const signalfd_siginfo& signal, const Id& job) {
    return signal.ssi_code == SI_QUEUE && signal.ssi_int == static_cast<int>(job.job_number());
}

} // namespace corral
