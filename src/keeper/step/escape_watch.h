// Brings back a process of the step that its user's systemd has taken out of the step's scope, as
// it does for tmux and for snaps.
#pragma once

#include "cgroup/cgroup.h"

#include <sys/types.h>

#include <set>

namespace corral {

/// The keeper adopts the tasks' orphans, so such a process still descends from it.
class EscapeWatch {
public:
    struct Escape {
        pid_t pid;
        std::string unit;
        bool is_back;
    };
    /// It hears of the first that is brought back, and of the first that cannot be.
    using Handler = std::function<void(const Escape&)>;

    EscapeWatch(EventLoop& loop, const Cgroup& tasks, uid_t user, Handler found);

    /// And then ever less often.
    void look_now();

private:
    void look();
    /// False if it cannot be brought back; nothing if it cannot yet.
    std::optional<bool> bring_back(pid_t pid, const std::string& from,
                                   const std::string& home) const;

    EventLoop& loop_;
    const Cgroup& tasks_;
    uid_t user_;
    Handler found_;
    std::set<bool> told_;
    Usec pause_ = 1s;
    Watch timer_;
};

} // namespace corral
