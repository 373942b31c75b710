#include "cli/run/caught_signals.h"

#include "base/error.h"
#include "base/program.h"

#include <unistd.h>

#include <csignal>

namespace corral::cli {
namespace {

bool is_ignored(int signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    return action.sa_handler == SIG_IGN;
}

/// All that one process sends to another. The rest report this process's own faults.
sigset_t signals_for_tasks(bool pty) {
    std::vector<int> wanted = users_signals();
    wanted.insert(wanted.end(), {SIGTERM, SIGURG, SIGTSTP});
    if (!pty)
        wanted.insert(wanted.end(), {SIGWINCH, SIGTTIN, SIGTTOU});
    sigset_t set;
    sigemptyset(&set);
    // What nohup, or the shell's "&", has set to be ignored stays ignored.
    for (const int signal : wanted)
        if (!is_ignored(signal))
            sigaddset(&set, signal);
    return set;
}

} // namespace

CaughtSignals::CaughtSignals(EventLoop& loop, bool pty,
                             std::function<void(const signalfd_siginfo&)> caught) {
    const sigset_t set = signals_for_tasks(pty);
    sigprocmask(SIG_BLOCK, &set, nullptr);
    signals_.reset(check(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "cannot catch signals"));
    watch_ = loop.on_io(signals_.get(), EPOLLIN, [this, tell = std::move(caught)] {
        if (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0)
            tell(signal);
    });
}

void suffer(int signal) {
    sigset_t only;
    sigset_t before;
    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &only, &before);
    sigprocmask(SIG_SETMASK, &before, nullptr);
}

} // namespace corral::cli
