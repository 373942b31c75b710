// The core: every decision about the node's jobs. It reads no clock, and touches no file or unit.
//
// No event takes long. What is left of its work is done in slices, one for each Work.
#pragma once

#include "jobs/commands.h"

namespace corral::jobs {

class Jobs {
public:
    explicit Jobs(NodeFacts& node)
        : node_(node), dispatcher_(lives_, node), commands_(lives_, dispatcher_, node) {}

    std::vector<Effect> apply(Event event, Instant now);

    /// When Work and Schedule are next due, on the wall clock. It may be in the past.
    Usec next_work() const;
    Usec next_pass() const { return dispatcher_.next_pass(); }

    const Queue& queue() const { return lives_.queue; }
    /// With an index, of that waiting element of an array.
    Reason reason_of(const Entry& entry, std::optional<int> index, Instant now);
    std::optional<Usec> estimated_start(const Entry& entry, Instant now);
    /// For a job that is not in the queue.
    std::optional<Usec> would_start(Entry entry, Instant now);
    const Reservations& reservations() const { return dispatcher_.reservations(); }
    std::vector<UserStanding> standings(uid_t also, Instant now);

private:
    void set_time(Instant now);
    void on(StartNow& event) { dispatcher_.start_now(std::move(event)); }
    void on(Arrive& event) { lives_.arrive(std::move(event)); }
    void on(Control& event);
    void on(Join& event);
    void on(Reserve& event);
    void on(Unreserve& event);
    void on(const ClientBack& event);
    void on(const ClientLeft& event);
    void on(ClientDetached& event);
    void on(const Kept& event);
    void on(const LaunchFailed& event);
    void on(const MemoryUsed& event);
    void on(const GpusIdle& event);
    void on(const SlotsUsed& event);
    void on(const Over& event);
    void on(const Saved& event);
    void on(Loaded& event);
    void on(const NotLoaded& event);
    void on(Recorded& event);
    void on(const Cleared& event) { lives_.happen(event.job, life::Event::Cleared); }
    void on(Filed& event);
    void on(const NodeChanged& /*event*/) { dispatcher_.reconsider(); }
    void on(const Work& event);
    void on(const Schedule& event);
    // In recovery.cpp.
    void on(Restored& event);
    void on(const Ran& event);
    void on(Resume& event);

    NodeFacts& node_;
    Lives lives_;
    Dispatcher dispatcher_;
    Commands commands_;
    /// When the rows that lack settled terms are written.
    std::optional<Usec> catch_up_at_;
};

} // namespace corral::jobs
