// Notices a process of the step that another service has taken out of the step's scope.
#pragma once

#include "base/event_loop.h"

#include <sys/types.h>

namespace corral {

/// The keeper adopts the tasks' orphans, so such a process still descends from it.
class EscapeWatch {
public:
    using Handler = std::function<void(pid_t pid, const std::string& unit)>;

    /// Calls back for the first one that it finds, and then looks no more.
    EscapeWatch(EventLoop& loop, Handler found);

private:
    void look();

    EventLoop& loop_;
    Handler found_;
    Usec pause_ = 1s;
    Watch timer_;
};

} // namespace corral
