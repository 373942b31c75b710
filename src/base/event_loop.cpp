#include "base/event_loop.h"

#include "base/error.h"
#include "base/journal.h"

#include <systemd/sd-event.h>

#include <csignal>
#include <utility>

namespace corral {

struct EventLoop::Handler {
    EventLoop& loop;
    Callback callback;
    Usec interval;

    template <class... Details>
    static int dispatch(sd_event_source* source, Details..., void* data) {
        auto& handler = *static_cast<Handler*>(data);
        if (handler.interval > 0us) {
            sd_event_source_set_time_relative(source,
                                              static_cast<uint64_t>(handler.interval.count()));
            sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
        }
        // The reference keeps the handler alive if the callback destroys its Watch.
        sd_event_source_ref(source);
        handler.loop.guard(handler.callback);
        sd_event_source_unref(source);
        return 0;
    }
};

void Watch::Release::operator()(sd_event_source* source) const {
    sd_event_source_disable_unref(source);
}

void Watch::set_events(uint32_t events) {
    if (events != 0)
        check_sd(sd_event_source_set_io_events(source_.get(), events), "cannot watch a descriptor");
    check_sd(sd_event_source_set_enabled(source_.get(), events != 0 ? SD_EVENT_ON : SD_EVENT_OFF),
             "cannot watch a descriptor");
}

EventLoop::EventLoop() {
    check_sd(sd_event_new(&loop_), "cannot make an event loop");
}

EventLoop::~EventLoop() {
    sd_event_unref(loop_);
}

Watch EventLoop::add(Callback callback, Usec interval,
                     const std::function<int(sd_event_source**, Handler*)>& create) {
    std::unique_ptr<Handler> handler(new Handler{*this, std::move(callback), interval});
    sd_event_source* source = nullptr;
    check_sd(create(&source, handler.get()), "cannot add to the event loop");
    sd_event_source_set_destroy_callback(source,
                                         [](void* data) { delete static_cast<Handler*>(data); });
    sd_event_source_set_userdata(source, handler.release());
    Watch watch;
    watch.source_.reset(source);
    return watch;
}

Watch EventLoop::on_io(int fd, uint32_t events, Callback callback) {
    return add(std::move(callback), 0us, [&](sd_event_source** source, Handler* handler) {
        return sd_event_add_io(loop_, source, fd, events, Handler::dispatch<int, uint32_t>,
                               handler);
    });
}

Watch EventLoop::on_readable(int fd, const Callback& callback) {
    try {
        return on_io(fd, EPOLLIN, callback);
    } catch (const Error& error) {
        if (error.error_number() != EPERM)
            throw;
        return repeat(callback);
    }
}

Watch EventLoop::on_signal(int signal, Callback callback) {
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, signal);
    pthread_sigmask(SIG_BLOCK, &mask, nullptr);
    return add(std::move(callback), 0us, [&](sd_event_source** source, Handler* handler) {
        return sd_event_add_signal(loop_, source, signal,
                                   Handler::dispatch<const signalfd_siginfo*>, handler);
    });
}

Watch EventLoop::add_timer(Usec delay, Usec interval, Callback callback) {
    // sd-event's default accuracy is 250 ms.
    constexpr uint64_t accuracy_usec = 1000;
    const auto when = static_cast<uint64_t>((monotonic_now() + std::max(delay, 0us)).count());
    return add(std::move(callback), interval, [&](sd_event_source** source, Handler* handler) {
        return sd_event_add_time(loop_, source, CLOCK_MONOTONIC, when, accuracy_usec,
                                 Handler::dispatch<uint64_t>, handler);
    });
}

Watch EventLoop::after(Usec delay, Callback callback) {
    return add_timer(delay, 0us, std::move(callback));
}

Watch EventLoop::every(Usec interval, Callback callback) {
    return add_timer(interval, interval, std::move(callback));
}

Watch EventLoop::soon(Callback callback) {
    return add(std::move(callback), 0us, [&](sd_event_source** source, Handler* handler) {
        return sd_event_add_defer(loop_, source, Handler::dispatch<>, handler);
    });
}

Watch EventLoop::repeat(Callback callback) {
    // A timer that is always due. A deferred source that stays on would starve the others.
    return add(std::move(callback), 0us, [&](sd_event_source** source, Handler* handler) {
        const int result = sd_event_add_time(loop_, source, CLOCK_MONOTONIC, 0, 1,
                                             Handler::dispatch<uint64_t>, handler);
        return result < 0 ? result : sd_event_source_set_enabled(*source, SD_EVENT_ON);
    });
}

void EventLoop::guard(const Callback& callback) noexcept {
    try {
        callback();
    } catch (const std::exception& error) {
        if (survive_errors_)
            log(Priority::Error, "{}", error.what());
        else if (!failure_)
            failure_ = std::current_exception();
    }
}

void EventLoop::run() {
    while (!stopped_ && !failure_) {
        const int result = sd_event_run(loop_, UINT64_MAX);
        if (result != -EINTR)
            check_sd(result, "the event loop failed");
    }
    stopped_ = false;
    if (failure_)
        std::rethrow_exception(std::exchange(failure_, nullptr));
}

} // namespace corral
