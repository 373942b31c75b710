// Work that may block or hang, done in a child process under a deadline.
#pragma once

#include "base/fd.h"
#include "keeper/process/reaper.h"

namespace corral {

class TimedChild {
public:
    struct Result {
        /// Like "exited with code 1: no such user" or "took longer than 30s"; empty on success.
        std::string failure;
        std::string output;
    };

    /// `work` runs in the child, with stdout and stderr captured; it returns, throws or execs.
    /// At the deadline the child's process group is killed. `done` may destroy the object.
    TimedChild(EventLoop& loop, Reaper& reaper, Usec deadline, const std::function<void()>& work,
               std::function<void(Result)> done);
    TimedChild(const TimedChild&) = delete;
    TimedChild& operator=(const TimedChild&) = delete;
    ~TimedChild() { abandon(); }

private:
    void abandon();
    void finish(std::string failure);

    Reaper& reaper_;
    std::function<void(Result)> done_;
    Fd output_;
    pid_t pid_ = 0;
    Watch deadline_;
};

/// For a new process: unblocks every signal and restores its default action.
void reset_signals();

} // namespace corral
