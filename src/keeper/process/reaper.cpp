#include "keeper/process/reaper.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/text.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace corral {
namespace {

bool has_children() {
    siginfo_t info{};
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

} // namespace

Reaper::Reaper(EventLoop& loop, EventLoop::Callback reaped)
    : reaped_(std::move(reaped)), signal_(loop.on_signal(SIGCHLD, [this] { reap(); })) {
    check(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot become a subreaper");
}

void Reaper::expect(pid_t child, Kind kind, Handler exited) {
    expected_[child] = {kind, std::move(exited)};
}

void Reaper::reap() {
    // Bounded, so that a stream of orphans cannot keep the loop from everything else.
    for (int budget = 256;; --budget) {
        if (budget == 0) {
            kill(getpid(), SIGCHLD);
            break;
        }
        int status = 0;
        rusage usage{};
        const pid_t pid = wait4(-1, &status, WNOHANG | __WALL, &usage);
        if (pid <= 0)
            break;
        const Exit exit{status, kibibyte * usage.ru_maxrss};
        const auto child = expected_.extract(pid);
        if (!child || child.mapped().kind == Kind::Task)
            max_rss_ = std::max(max_rss_, std::optional(exit.max_rss));
        if (child)
            child.mapped().exited(exit);
    }
    reaped_();
}

std::vector<pid_t> Reaper::kill_strays() const {
    std::vector<pid_t> strays;
    if (!has_children())
        return strays;
    // An unreaped child's PID cannot be reused, so these are safe to signal.
    const auto children = read_file(format("/proc/self/task/{}/children", getpid()));
    for (const std::string& word : words(children.value_or(""))) {
        const pid_t pid = to_integer<pid_t>(word).value_or(0);
        const auto known = expected_.find(pid);
        if (pid > 0 && (known == expected_.end() || known->second.kind == Kind::Task)) {
            kill(pid, SIGKILL);
            strays.push_back(pid);
        }
    }
    return strays;
}

} // namespace corral
