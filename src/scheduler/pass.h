// One pass of the scheduler.
#pragma once

#include "base/error.h"
#include "scheduler/calendar.h"
#include "scheduler/preemption.h"

namespace corral {

/// Goes through one user's jobs in order. A line is left once one of its jobs is not taken.
class Cursor {
public:
    using Candidate = std::pair<const Turn, const Lines::Line*>;

    Cursor(const Lines::OfUser& user, const std::map<Id, int>& taken)
        : heads_(user.heads), head_(heads_.begin()), taken_(taken) {}

    const Candidate* peek();
    void leave_line() { open_.erase(open_.begin()); }

private:
    const std::map<Turn, const Lines::Line*>& heads_;
    std::map<Turn, const Lines::Line*>::const_iterator head_;
    const std::map<Id, int>& taken_;
    std::map<Turn, const Lines::Line*> open_;
};

class Pass {
public:
    Pass(const Situation& situation, const Plan& before);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

    Plan run() &&;

private:
    struct User {
        uid_t uid;
        const UserLimits& limits;
        Cursor cursor;
        int looks_left = Plan::depth;
        /// Its first job, if that has been passed over for too long.
        std::optional<Id> overdue = {};
    };
    /// A waiting job.
    struct Contender {
        Turn turn;
        SharedDemand demand;
        Claimant claimant;
    };
    struct Promised {
        Claimant job;
        Grant smallest;
        Pool then; ///< At its start; or without one, after all limited jobs.
        /// Only the memory of jobs without a limit on it is in its way, and more of those would be.
        bool waits_for_unreserved;
        Calendar calendar_before;
    };
    using Rank = std::tuple<int, Usec, double, Id>;

    // Whose turn it is: turns.cpp.
    std::optional<Usec> overdue_since(uid_t uid) const;
    Rank rank(uid_t uid, const Turn& turn, bool is_waiting = true);
    std::optional<Contender> find_again(const Id& job);
    void renew_promise();
    void take_turns(int below_tier);
    void search(User& user, const Turn& unseen);
    bool consider(const Contender& job);
    void note_passed_over(User& user, const Id& job);

    // Whether it starts: starts.cpp.
    void hold(const Holding& job);
    void release(const Holding& job);
    Holding holding_of(const Contender& job, Grant grant) const;
    void renew(Plan::Newcomer newcomer);
    void admit(Plan::Newcomer newcomer);
    std::optional<Reason> held_back(const Contender& job) const;
    Reason note_cap(const Contender& job, const Cap& cap);
    Holding place_beside_promise(const Contender& job, Grant anywhere);
    std::optional<Reason> try_start(const Contender& job);
    Reason wait_for_resources(const Contender& job, Grant smallest, std::string waits_for);
    Pool& leftovers();
    std::optional<Reason> try_scavenging(const Contender& job);
    bool make_way(const Contender& job);

    // The first job that does not fit: promises.cpp.
    const Reservation* promise(const Contender& job, Grant smallest);
    void wait_for_unlimited(const Claimant& claimant);
    bool has_promise(const Contender& job) const;
    Calendar calendar_for(const Contender& job) const;
    bool outlasts_promise(const Holding& job) const;
    bool hinders_promise(const Holding& job) const;

    // Idle GPUs: reclaims.cpp.
    bool may_reclaim(const Contender& job) const;
    bool reclaim_for(const Contender& job);

    // Memory limits that grow: growth.cpp.
    Holding more_memory(const Holding& job, Bytes limit) const;
    bool may_have(const Claimant& owner, const Holding& more, const Pool& pool);
    bool try_growing(const Claimant& owner, const Holding& job);
    void grow_limits(bool of_scavengers);

    // Sweeps: sweep_turns.cpp.
    Rank rank(const RunningSweep& sweep);
    bool ask_for_slots(const Contender& job);
    std::vector<Holding> withhold_slots(const Contender& job);
    Rank best_rival();
    void reopen_slots(std::optional<Rank> before);

    const Situation& situation_;
    const Plan& before_;
    Plan plan_;
    /// These three are without the scavengers.
    Pool pool_;
    std::vector<Holding> running_;
    Calendar calendar_;
    /// With them, once one is considered.
    std::optional<Pool> leftovers_;
    /// What is left once the jobs that are ending have gone, and those who wait for them have come.
    std::optional<Pool> after_reclaims_;
    /// The jobs whose GPUs may be taken back, the longest idle first.
    std::vector<Id> idle_;
    Preemption preemption_;
    std::map<Id, int> taken_;
    size_t chosen_ = 0;
    std::map<uid_t, double> shares_;
    std::map<uid_t, double> scavenged_;
    std::map<uid_t, User> users_;
    /// Later jobs that would keep a cap reached wait behind the one that it holds back.
    std::map<std::pair<Cap::Scope, std::string_view>, Id> held_by_cap_;
    std::optional<Promised> promised_;
    bool renewing_ = false; ///< The job in hand had the promise before.
};

// In questions.cpp.
bool fits(const Pool& pool, const Claimant& job);
/// When the job fits, and `allows` it, if each running one lasts until its limit. `pool` holds them
/// all, and is left as it is then; or if that is never, as it is after all that have a limit.
std::optional<Usec> earliest_start(Pool& pool, const std::vector<Holding>& running,
                                   const Claimant& job, Usec now,
                                   const std::function<bool(Usec)>& allows);
/// When its time limit runs out if it starts then, or its reservation.
std::optional<Usec> end_from(const Situation& situation, const Demand& demand, Usec start);
/// Why the job could not start now even if it were alone, if that is for a reservation.
std::optional<Reason> barred(const Situation& situation, const Pool& pool, const Claimant& job);
Reason behind(const Situation& situation, const Reservation& reservation, const Demand& demand);
Reason impossible(const Error& error);

} // namespace corral
