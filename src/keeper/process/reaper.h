// Makes this process the parent of every orphan below it, and reaps them.
#pragma once

#include "base/bytes.h"
#include "base/event_loop.h"

#include <map>
#include <optional>

namespace corral {

struct Exit {
    int status; ///< As wait() gives it.
    Bytes max_rss;
};

class Reaper {
public:
    using Handler = std::function<void(const Exit&)>;

    /// `reaped` is called after each round of exits, and after their own handlers.
    Reaper(EventLoop& loop, EventLoop::Callback reaped);

    enum class Kind { Task, Own };
    /// corral's own children are spared by kill_strays().
    void expect(pid_t child, Kind kind, Handler exited);
    void forget(pid_t child) { expected_.erase(child); }

    /// Kills the children that are not corral's own, in whatever cgroup they are, and gives their
    /// PIDs. Their children then become ours, so repeat it after each round until it gives none.
    std::vector<pid_t> kill_strays() const;

    /// The largest of all that were reaped, corral's own apart.
    std::optional<Bytes> max_rss() const { return max_rss_; }

private:
    struct Child {
        Kind kind;
        Handler exited;
    };
    void reap();

    EventLoop::Callback reaped_;
    std::map<pid_t, Child> expected_;
    std::optional<Bytes> max_rss_;
    Watch signal_;
};

} // namespace corral
