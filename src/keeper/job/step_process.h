// Forks a step keeper, which is blank until it gets its brief.
#pragma once

#include "base/fd.h"
#include "base/paths.h"

#include <sys/types.h>

namespace corral {

struct StepProcess {
    pid_t pid;
    /// A blank keeper exits when this closes.
    Fd socket;
};

StepProcess fork_step_keeper(const Paths& paths);

} // namespace corral
