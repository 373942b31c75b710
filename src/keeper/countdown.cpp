#include "keeper/countdown.h"

namespace corral {

Countdown::Countdown(EventLoop& loop, const Warning& warning, EventLoop::Callback warn,
                     std::function<void(Cause)> expired)
    : loop_(loop), warning_(warning), warn_(std::move(warn)), expired_(std::move(expired)) {}

void Countdown::start() {
    stopwatch_.started = monotonic_now();
    arm();
}

void Countdown::set_limit(std::optional<Usec> limit) {
    limit_ = limit;
    if (limit && stopwatch_.elapsed(monotonic_now()) < until_warning())
        warned_ = false;
    arm();
}

void Countdown::set_paused(bool paused) {
    if (!stopwatch_.started || paused == stopwatch_.paused_since.has_value())
        return;
    const Usec now = monotonic_now();
    stopwatch_.paused_before = stopwatch_.suspended(now);
    stopwatch_.paused_since = paused ? std::optional(now) : std::nullopt;
    arm();
}

void Countdown::discount(Usec frozen) {
    if (!stopwatch_.started || stopwatch_.paused_since)
        return;
    stopwatch_.paused_before += std::min(frozen, stopwatch_.elapsed(monotonic_now()));
    arm();
}

/// After a thaw the timer is overdue, and the message that leads to discount() is still unread.
void Countdown::set_timer(Usec delay, EventLoop::Callback due) {
    timer_ = loop_.after(delay, [this, then = std::move(due)] { timer_ = loop_.after(2ms, then); });
}

/// A warning at the very start would find no handler, and kill the work.
Usec Countdown::until_warning() const {
    return warning_.lead < *limit_ ? *limit_ - warning_.lead : *limit_ / 2;
}

void Countdown::arm() {
    timer_.reset();
    if (!limit_ || !stopwatch_.started || stopwatch_.paused_since)
        return;
    const Usec elapsed = stopwatch_.elapsed(monotonic_now());
    if (warning_.signal && !warned_) {
        set_timer(until_warning() - elapsed, [this] {
            warned_ = true;
            arm();
            warn_();
        });
    } else {
        set_timer(*limit_ - elapsed, [this] {
            expired_({State::Timeout, "it reached its time limit of " + format_duration(*limit_)});
        });
    }
}

} // namespace corral
