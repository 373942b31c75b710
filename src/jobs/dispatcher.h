// Puts the jobs before the scheduler, starts what that chooses, and says why the others wait.
#pragma once

#include "jobs/node_facts.h"
#include "jobs/reservations.h"
#include "protocol/replies.h"

namespace corral::jobs {

class Dispatcher {
public:
    Dispatcher(Lives& lives, NodeFacts& node) : lives_(lives), queue_(lives.queue), node_(node) {}

    void resume(Resume stored);
    /// Something has changed that the queue does not show.
    void reconsider();
    /// When the next pass is due, on the wall clock.
    Usec next_pass() const;
    /// It starts no job of those users, since a command has yet to reach some of their jobs.
    void pass(const std::set<uid_t>& left_alone);
    void start_now(StartNow request);

    const Reservations& reservations() const { return reservations_; }
    /// These two throw if they cannot.
    Reservation reserve(const ReserveOptions& asked, uid_t by);
    void unreserve(const std::string& name, uid_t by);

    /// Whatever stopped that user's job would stop the next too, so all wait for a while.
    void pause(uid_t uid, std::string waits_for);
    void note_success() { failures_ = 0; }

    /// With an index, of that waiting element of an array.
    Reason reason_of(const Entry& entry, std::optional<int> index = {});
    std::optional<Usec> estimated_start(const Entry& entry);
    /// For a job that is not in the queue.
    std::optional<Usec> would_start(Entry entry);

    /// Of those who have jobs or have had lately, and of that user; the first in turn first.
    std::vector<UserStanding> standings(uid_t also);

    /// What would have to wait if that job had that time limit: another user's job that has the
    /// promise, or a reservation. Empty if nothing would.
    std::string delayed_by(const Entry& running, std::optional<Usec> time_limit);
    /// Whether its owner may not have it suspended now: its end must stay in sight while other
    /// users wait, and must not slip into a reservation.
    bool must_run(const Entry& running);

private:
    /// These hold until something changes, and are made only if someone asks.
    struct Seen {
        Situation situation;
        std::string closure;
        std::optional<std::map<Id, Usec>> estimates = {};
    };
    Seen& seen();
    Situation situation(const Lines& lines, const Conditions& conditions);
    std::string closure(const Conditions& conditions) const;
    std::string objection_to(uid_t uid);
    std::optional<Usec> end_of(const Run& run, std::optional<Usec> limit) const;
    void add_holdings(const Entry& entry, Situation& situation) const;
    void start(const Plan::Start& chosen);
    void claim(const Id& job, const Holding& share, Papers papers = {});
    void resume_suspended();

    // In making_way.cpp.
    void give_orders(const std::set<uid_t>& left_alone);
    const Entry* find_running(const Id& job) const;
    void reclaim(const Entry& entry, const Id& wanted_by);
    void resize(const Entry& entry, const Plan::Resize& order);
    void evict(const Entry& entry, bool reruns, std::string reason, Usec grace);
    void set_aside(const Entry& entry, const Plan::Order& order);
    void set_slots(const Id& job, const Plan::Slots& planned);

    Lives& lives_;
    Queue& queue_;
    NodeFacts& node_;
    Reservations reservations_{lives_};
    Plan plan_;
    RecentUse use_;
    std::map<uid_t, double> shares_;
    Usec use_saved_{};
    Usec next_pass_ = Usec::max();
    /// The queue's effort at the last pass, and when `seen_` was made. It grows with each change.
    int64_t planned_at_ = -1;
    int64_t seen_at_ = -1;
    std::optional<Seen> seen_;

    int failures_ = 0;
    std::string paused_for_;
    Usec paused_until_{};
    /// The user whose job failed waits longer, in case that it fails only for them.
    uid_t failed_user_ = 0;
    Usec failed_user_until_{};
};

} // namespace corral::jobs
