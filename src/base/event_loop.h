// One thread's event loop.
//
// It is not sd-event, because libsystemd and its libraries double the cost of starting a program,
// and each task's fork would copy their mappings.
#pragma once

#include "base/duration.h"

#include <sys/epoll.h>

#include <functional>
#include <memory>
#include <optional>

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
    struct Source;
    struct Release {
        void operator()(Source* source) const;
    };
    std::unique_ptr<Source, Release> source_;
};

/// Each turn calls back once for all that is ready, so nothing that stays ready starves the rest.
/// An exception that leaves a callback stops the loop and is thrown again by run().
class EventLoop {
public:
    using Callback = std::function<void()>;

    EventLoop();
    EventLoop(const EventLoop&) = delete;
    EventLoop& operator=(const EventLoop&) = delete;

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
    /// At the start of every turn, for a library that must be asked what it waits for.
    Watch before_waiting(Callback callback);

    /// For a daemon: logs a callback's exception and goes on, so that one fault stays one fault.
    void survive_errors() { survive_errors_ = true; }
    /// Runs a callback from another library's dispatcher under this loop's rule for exceptions.
    void guard(const Callback& callback) noexcept;

    /// Gets the time that each turn took, without its wait.
    void after_each_turn(std::function<void(Usec)> timed) { timed_ = std::move(timed); }

    /// Runs until stop(). It can be run again afterwards.
    void run();
    void stop() { stopped_ = true; }

private:
    friend class Watch;
    struct Sources;
    Watch add(Callback callback);
    Watch add_timer(Usec delay, std::optional<Usec> interval, Callback callback);
    void gather();
    void dispatch(uint64_t id);

    std::shared_ptr<Sources> sources_; ///< Shared with the watches, which may outlast the loop.
    std::function<void(Usec)> timed_;
    bool stopped_ = false;
    bool survive_errors_ = false;
    std::exception_ptr failure_;
};

} // namespace corral
