// A time limit, and a warning before it, that do not run while the work is suspended.
#pragma once

#include "base/event_loop.h"
#include "job/status.h"

namespace corral {

class Countdown {
public:
    Countdown(EventLoop& loop, const Warning& warning, EventLoop::Callback warn,
              std::function<void(Cause)> expired);

    void start();
    void set_limit(std::optional<Usec> limit);
    void set_paused(bool paused);
    /// Takes back time in which this process was frozen with the work.
    void discount(Usec frozen);
    const Stopwatch& stopwatch() const { return stopwatch_; }

private:
    /// How long the work may run before its warning.
    Usec until_warning() const;
    void arm();
    void set_timer(Usec delay, EventLoop::Callback due);

    EventLoop& loop_;
    Warning warning_;
    EventLoop::Callback warn_;
    std::function<void(Cause)> expired_;
    std::optional<Usec> limit_;
    Stopwatch stopwatch_;
    bool warned_ = false;
    Watch timer_;
};

} // namespace corral
