// Forks a step keeper: a spare, which is blank until it is sent its brief, or one that inherits it.
#pragma once

#include "base/fd.h"
#include "base/paths.h"
#include "protocol/messages.h"

#include <sys/types.h>

namespace corral {

struct StepProcess {
    pid_t pid;
    /// A blank keeper exits when this closes.
    Fd socket;
};

StepProcess fork_spare_keeper(const Paths& paths);
/// Gives the step, which must have its marker, to the spare or else to a new keeper. That one takes
/// its own copy of the brief apart; the caller's stays whole.
StepProcess brief_step_keeper(const Paths& paths, std::optional<StepProcess> spare,
                              message::Brief& brief, const Fd& client);

} // namespace corral
