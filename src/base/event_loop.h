// One thread's event loop, on sd-event.
#pragma once

#include "base/duration.h"

#include <sys/epoll.h>

#include <functional>
#include <memory>

struct sd_event;
struct sd_event_source;

namespace corral {

/// Keeps a callback registered for as long as it lives. The callback may destroy its own Watch.
class [[nodiscard]] Watch {
public:
    Watch() = default;

    explicit operator bool() const { return source_ != nullptr; }
    void reset() { source_.reset(); }
    /// Changes what a descriptor is watched for. With 0, even a hang-up goes unreported.
    void set_events(uint32_t events);

private:
    friend class EventLoop;
    struct Release {
        void operator()(sd_event_source* source) const;
    };
    std::unique_ptr<sd_event_source, Release> source_;
};

/// An exception that leaves a callback stops the loop and is thrown again by run().
class EventLoop {
public:
    using Callback = std::function<void()>;

    EventLoop();
    EventLoop(const EventLoop&) = delete;
    EventLoop& operator=(const EventLoop&) = delete;
    ~EventLoop();

    /// Destroy the Watch before closing the descriptor.
    Watch on_io(int fd, uint32_t events, Callback callback);
    /// For a descriptor that may be a regular file, which epoll refuses and which is always ready.
    Watch on_readable(int fd, const Callback& callback);
    /// Blocks the signal in this thread, so call it before starting others.
    Watch on_signal(int signal, Callback callback);
    /// Once, after the delay, on the monotonic clock.
    Watch after(Usec delay, Callback callback);
    Watch every(Usec interval, Callback callback);
    /// Once, from the loop, so that the caller's own frames have returned by then.
    Watch soon(Callback callback);
    /// On every turn of the loop, between its other events.
    Watch repeat(Callback callback);

    /// For a daemon: logs a callback's exception and goes on, so that one fault stays one fault.
    void survive_errors() { survive_errors_ = true; }
    /// Runs a callback from another library's dispatcher under this loop's rule for exceptions.
    void guard(const Callback& callback) noexcept;

    /// Runs until stop(). It can be run again afterwards.
    void run();
    void stop() { stopped_ = true; }

    sd_event* raw() const { return loop_; }

private:
    struct Handler;
    Watch add(Callback callback, Usec interval,
              const std::function<int(sd_event_source**, Handler*)>& create);
    Watch add_timer(Usec delay, Usec interval, Callback callback);

    sd_event* loop_ = nullptr;
    bool stopped_ = false;
    bool survive_errors_ = false;
    std::exception_ptr failure_;
};

} // namespace corral
