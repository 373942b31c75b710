// The signals that a client takes on behalf of its tasks, and how it then acts as they would.
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"

#include <sys/signalfd.h>

namespace corral::cli {

/// They stay blocked when this object is gone, so that a late one does not hide the step's result.
class CaughtSignals {
public:
    /// With a terminal of the step's own, the signals that concern ours are left to TerminalView.
    CaughtSignals(EventLoop& loop, bool pty, std::function<void(const signalfd_siginfo&)> caught);

private:
    Fd signals_;
    Watch watch_;
};

/// Lets the signal do to this process what it does by default, so that the shell sees its name.
/// Returns if that is to stop it, once it has been continued.
void suffer(int signal);

} // namespace corral::cli
