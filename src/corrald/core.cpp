#include "corrald/core.h"

namespace corral {
namespace {

jobs::Instant present() {
    return {wall_now(), monotonic_now()};
}

} // namespace

void Core::raise(jobs::Event event) {
    for (jobs::Effect& effect : jobs_.apply(std::move(event), present()))
        effects_.push_back(std::move(effect));
    if (std::exchange(performing_, true))
        return;
    for (; !effects_.empty(); effects_.pop_front())
        loop_.guard([this] { handlers_.perform(effects_.front()); });
    performing_ = false;
    set_alarm();
}

void Core::raise_in_slices(std::vector<jobs::Event> events, EventLoop::Callback then) {
    for (jobs::Event& event : events)
        inbox_.emplace_back(std::move(event), nullptr);
    inbox_.emplace_back(jobs::Work{}, std::move(then));
    set_alarm();
}

void Core::set_alarm() {
    const Usec now = wall_now();
    const Usec due = inbox_.empty() ? std::min(jobs_.next_work(), jobs_.next_pass()) : 0us;
    if (due >= alarm_at_)
        return;
    alarm_at_ = due;
    // The timer does not follow the wall clock when that is set, so it never runs for long.
    alarm_ = due <= now ? loop_.soon([this] { take_turn(); })
                        : loop_.after(std::min<Usec>(due - now, 1min), [this] { take_turn(); });
}

void Core::take_turn() {
    alarm_at_ = Usec::min(); // No alarm is set until the turn is over.
    loop_.guard([this] {
        for (const Usec end = monotonic_now() + slice_of_turn;
             monotonic_now() < end && (!inbox_.empty() || jobs_.next_work() <= wall_now());) {
            if (jobs_.next_work() <= wall_now())
                raise(jobs::Work{});
            if (inbox_.empty())
                continue;
            auto [event, then] = std::move(inbox_.front());
            inbox_.pop_front();
            raise(std::move(event));
            if (then)
                then();
        }
        if (jobs_.next_pass() > wall_now())
            return;
        handlers_.planning();
        raise(jobs::Schedule{});
    });
    alarm_at_ = Usec::max();
    alarm_.reset();
    set_alarm();
}

Reason Core::reason_of(const Entry& entry, std::optional<int> index) {
    return jobs_.reason_of(entry, index, present());
}

std::optional<Usec> Core::estimated_start(const Entry& entry) {
    return jobs_.estimated_start(entry, present());
}

std::vector<UserStanding> Core::standings(uid_t also) {
    return jobs_.standings(also, present());
}

std::optional<Usec> Core::would_start(Entry entry) {
    const auto start = jobs_.would_start(std::move(entry), present());
    set_alarm();
    return start;
}

} // namespace corral
