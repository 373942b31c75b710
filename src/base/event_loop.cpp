#include "base/event_loop.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/journal.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <map>
#include <set>
#include <utility>

namespace corral {

/// All goes by ids, so that an event which comes for a Watch that has gone finds nothing.
struct EventLoop::Sources {
    Fd epoll{check(epoll_create1(EPOLL_CLOEXEC), "cannot make an event loop")};
    uint64_t last_id = 0;
    std::map<uint64_t, Watch::Source*> all;
    std::set<std::pair<Usec, uint64_t>> timers;
    std::set<uint64_t> preparers;
    std::deque<uint64_t> ready;
};

struct Watch::Source {
    std::shared_ptr<EventLoop::Sources> sources;
    uint64_t id;
    /// Shared with a call that is under way, which may destroy this.
    std::shared_ptr<const EventLoop::Callback> callback;
    bool is_ready = false;
    int fd = -1;
    uint32_t events = 0;
    Fd signals = {};
    Usec due = {};
    std::optional<Usec> interval = {};

    void make_ready() {
        if (!std::exchange(is_ready, true))
            sources->ready.push_back(id);
    }
    void make_due(Usec delay) {
        due = monotonic_now() + std::max(delay, 0us);
        sources->timers.emplace(due, id);
    }
};

void Watch::Release::operator()(Source* source) const {
    EventLoop::Sources& sources = *source->sources;
    if (source->events != 0)
        epoll_ctl(sources.epoll.get(), EPOLL_CTL_DEL, source->fd, nullptr);
    sources.timers.erase({source->due, source->id});
    sources.preparers.erase(source->id);
    sources.all.erase(source->id);
    delete source;
}

void Watch::set_events(uint32_t events) {
    if (!source_)
        fail(ErrorKind::Failed, "cannot change a watch that has ended");
    if (events == source_->events)
        return;
    epoll_event wanted{events, {.u64 = source_->id}};
    const int change = events == 0            ? EPOLL_CTL_DEL
                       : source_->events == 0 ? EPOLL_CTL_ADD
                                              : EPOLL_CTL_MOD;
    const int result = epoll_ctl(source_->sources->epoll.get(), change, source_->fd, &wanted);
    check(events == 0 ? 0 : result, "cannot watch a descriptor");
    source_->events = events;
    source_->is_ready = false; // It may have been ready only for what is no longer wanted.
}

EventLoop::EventLoop() : sources_(std::make_shared<Sources>()) {}

Watch EventLoop::add(Callback callback) {
    Watch watch;
    const uint64_t id = ++sources_->last_id;
    watch.source_.reset(
        new Watch::Source{sources_, id, std::make_shared<const Callback>(std::move(callback))});
    sources_->all[id] = watch.source_.get();
    return watch;
}

Watch EventLoop::on_io(int fd, uint32_t events, Callback callback) {
    Watch watch = add(std::move(callback));
    watch.source_->fd = fd;
    watch.set_events(events);
    return watch;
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
    Fd signals(check(signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK), "cannot watch a signal"));
    Watch watch = on_io(signals.get(), EPOLLIN, [fd = signals.get(), run = std::move(callback)] {
        if (signalfd_siginfo taken{}; read(fd, &taken, sizeof taken) > 0)
            run();
    });
    watch.source_->signals = std::move(signals);
    return watch;
}

Watch EventLoop::add_timer(Usec delay, std::optional<Usec> interval, Callback callback) {
    Watch watch = add(std::move(callback));
    watch.source_->interval = interval;
    watch.source_->make_due(delay);
    return watch;
}

Watch EventLoop::after(Usec delay, Callback callback) {
    return add_timer(delay, std::nullopt, std::move(callback));
}

Watch EventLoop::every(Usec interval, Callback callback) {
    return add_timer(interval, interval, std::move(callback));
}

Watch EventLoop::soon(Callback callback) {
    Watch watch = add(std::move(callback));
    watch.source_->make_ready();
    return watch;
}

Watch EventLoop::repeat(Callback callback) {
    return every(0us, std::move(callback));
}

Watch EventLoop::before_waiting(Callback callback) {
    Watch watch = add(std::move(callback));
    sources_->preparers.insert(watch.source_->id);
    return watch;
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

/// Waits until something is ready.
void EventLoop::gather() {
    Sources& sources = *sources_;
    for (const uint64_t id : std::vector(sources.preparers.begin(), sources.preparers.end()))
        if (const auto found = sources.all.find(id); found != sources.all.end())
            guard(*std::shared_ptr(found->second->callback));

    int milliseconds = -1;
    if (!sources.ready.empty() || stopped_ || failure_) {
        milliseconds = 0;
    } else if (!sources.timers.empty()) {
        // The kernel lets a wait run over by a thousandth, so a long one ends with a short one.
        Usec left = std::clamp<Usec>(sources.timers.begin()->first - monotonic_now(), 0us, 24h);
        left -= left > 5s ? left / 100 : 0us;
        milliseconds = static_cast<int>((left + 999us) / 1ms);
    }
    epoll_event events[64];
    const int count = epoll_wait(sources.epoll.get(), events, std::size(events), milliseconds);
    // After a stop, what has come in meanwhile goes before the timers that have run out.
    if (count < 0 && errno == EINTR)
        return;
    check(count, "the event loop failed");
    for (int i = 0; i < count; ++i)
        if (const auto found = sources.all.find(uint64_t{events[i].data.u64});
            found != sources.all.end())
            found->second->make_ready();

    const Usec now = monotonic_now();
    while (!sources.timers.empty() && sources.timers.begin()->first <= now)
        sources.all.at(sources.timers.extract(sources.timers.begin()).value().second)->make_ready();
}

void EventLoop::dispatch(uint64_t id) {
    const auto found = sources_->all.find(id);
    if (found == sources_->all.end() || !std::exchange(found->second->is_ready, false))
        return;
    Watch::Source& source = *found->second;
    if (source.interval)
        source.make_due(*source.interval);
    guard(*std::shared_ptr(source.callback));
}

void EventLoop::run() {
    std::deque<uint64_t>& ready = sources_->ready;
    const auto goes_on = [this] { return !stopped_ && !failure_; };
    while (goes_on()) {
        gather();
        const Usec began = timed_ ? monotonic_now() : 0us;
        for (size_t left = ready.size(); left > 0 && goes_on(); --left) {
            const uint64_t id = ready.front();
            ready.pop_front();
            dispatch(id);
        }
        if (timed_)
            timed_(monotonic_now() - began);
    }
    stopped_ = false;
    if (failure_)
        std::rethrow_exception(std::exchange(failure_, nullptr));
}

} // namespace corral
