// Runs the pure core on the event loop: gives it events and the time, and hands its effects on.
#pragma once

#include "base/event_loop.h"
#include "jobs/jobs.h"

namespace corral {

/// How long one part of the daemon may work before the loop gets to the others.
inline constexpr Usec slice_of_turn = 5ms;

class Core {
public:
    struct Handlers {
        std::function<void(jobs::Effect&)> perform;
        /// Just before a pass of the scheduler.
        EventLoop::Callback planning;
    };

    Core(EventLoop& loop, jobs::NodeFacts& node, Handlers handlers)
        : loop_(loop), jobs_(node), handlers_(std::move(handlers)) {}

    /// Its effects are performed before this returns; or if it is an effect that raises the event,
    /// after those that are already due.
    void raise(jobs::Event event);
    /// For events that come by the hundred. They are spread over turns of the loop, and `then` is
    /// called after the last.
    void raise_in_slices(std::vector<jobs::Event> events, EventLoop::Callback then);

    const Queue& queue() const { return jobs_.queue(); }
    Reason reason_of(const Entry& entry, std::optional<int> index = {});
    std::optional<Usec> estimated_start(const Entry& entry);
    std::optional<Usec> would_start(Entry entry);
    const jobs::Reservations& reservations() const { return jobs_.reservations(); }
    std::vector<UserStanding> standings(uid_t also);

private:
    void set_alarm();
    void take_turn();

    EventLoop& loop_;
    jobs::Jobs jobs_;
    Handlers handlers_;
    std::deque<jobs::Effect> effects_;
    bool performing_ = false;
    std::deque<std::pair<jobs::Event, EventLoop::Callback>> inbox_;
    Watch alarm_;
    Usec alarm_at_ = Usec::max();
};

} // namespace corral
