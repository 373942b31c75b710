// Decides which waiting jobs start now, and which running ones make way for them. It reads no clock
// and touches no machine.
//
// Users take turns. The first job that does not fit gets a promise, and keeps it until it starts.
// Another job starts ahead of it only if it ends in time, or takes nothing that it needs.
//
// A promise that waits for jobs without a time limit has no start to protect. Jobs with a limit
// may go ahead of it. Others may too while its first blockers run, rather than leave the node idle.
//
// All that is decided as if there were no scavengers. They get what is left, and give it up again.
#pragma once

#include "job/reservation.h"
#include "job/wait.h"
#include "scheduler/lines.h"
#include "scheduler/recent_use.h"
#include "scheduler/slots.h"

#include <functional>
#include <set>

namespace corral {

struct Situation {
    const Hardware& hardware;
    const NodeConfig& config;
    /// Null while they are not known, and the user's jobs then wait.
    std::function<const UserLimits*(uid_t)> limits_of;
    const Lines& waiting;
    std::vector<Holding> running = {};
    /// Their open slots are among the running.
    std::vector<RunningSweep> sweeps = {};
    std::vector<Reservation> reservations = {};
    RecentUse use = {};
    Usec now{};
    /// No job starts, but those that have made way go on.
    bool is_closed = false;
    /// If it is set, jobs that would reserve something wait for that.
    std::string blocked_by = {};
    /// Jobs of `waiting` that count as gone from it, and how many of each. For a forecast.
    std::map<Id, int> taken = {};
    bool ignores_scavengers = false;
    /// Only time has passed since the plan before.
    bool unchanged = false;
    /// "job 42", as its owner sees it in a listing.
    std::function<std::string(const Id&)> title_of = &Id::title;
};

struct Plan {
    /// Of one user's different demands, a pass looks at the first so many that cannot start, and
    /// at as many further on. Later passes go on from there.
    static constexpr int depth = 100;
    /// A user whose first job has been passed over for this long goes before all others.
    static constexpr Usec patience = 24h;
    /// For this long at a time, a promise without a start may keep resources idle.
    static constexpr Usec longest_idling = 12h;
    static constexpr size_t most_starts = 32;

    struct Start {
        Id job;
        Holding running;
    };
    /// A job that has its resources, and starts once others have made way.
    struct Newcomer {
        Holding running;
        SharedDemand demand;
        Usec since;
        /// For an urgent job: the ordinary ones that may have to.
        std::set<Id> yielders = {};
    };
    /// For a running job. A pass gives it again until the job's holding shows it.
    struct Order {
        enum class Kind { Freeze, Park, Evict, GoOn };

        Kind kind;
        Id job;
        /// Completes "it was preempted …".
        std::string cause = {};
        /// How long it may take to park, or to end.
        Usec grace = {};
        /// The memory that a parked job may keep.
        Bytes goal = {};
    };
    /// A running job whose idle GPUs are wanted.
    struct Reclaim {
        Id job;
        Id wanted_by;
    };
    /// For a job that is near a memory limit which grows.
    struct Resize {
        enum class Kind { Grow, Requeue, End };

        Kind kind;
        Id job;
        /// From now on, or for its next run.
        Bytes limit;
        /// Why it cannot grow.
        std::string_view obstacle = {};
    };
    /// What a sweep is to have.
    struct Slots {
        int most = 0;
        std::vector<int> reopened = {};
    };
    struct Promise {
        Id job;
        /// Unknown if it needs what a job without a time limit holds.
        std::optional<Usec> start;
        /// Without a start: the jobs without a limit that it has waited for from the first.
        std::set<std::shared_ptr<const Grant>> blockers = {};
        /// Those alone still keep it from starting.
        bool is_blocked = false;
        /// Since when it has held back other jobs without a limit, if it does.
        std::optional<Usec> holding_since = {};
    };
    /// How far the passes have come through a user's many demands.
    struct Search {
        Turn next;
        /// The situation has changed since it began.
        bool again = false;
    };
    struct PassedOver {
        Id job;
        Usec since;
    };

    std::vector<Start> starts;
    std::vector<Newcomer> newcomers;
    std::vector<Order> orders;
    std::vector<Reclaim> reclaims;
    std::vector<Resize> resizes;
    std::map<Id, Slots> slots;
    /// The job for which sweeps are closing slots.
    std::optional<Id> asker;
    /// There may be more to start: make another pass as soon as these are under way.
    bool unfinished = false;
    std::optional<Promise> promise;
    /// Each user's first job that could run and does not.
    std::map<uid_t, PassedOver> passed_over;
    std::map<uid_t, Search> searches;
    /// When another pass is due although nothing has changed.
    std::optional<Usec> next_pass;
    /// Of the first job of each line that was looked at.
    std::map<Id, Reason> reasons;

    void pass_by(Usec time) { next_pass = std::min(next_pass.value_or(time), time); }
};

Plan schedule(const Situation& situation, const Plan& before);

// In questions.cpp.

/// Whether the plan's promise would start later, if that running job ended at another time.
bool delays_promise(const Situation& situation, const Plan& plan, const Id& job,
                    std::optional<Usec> end);
/// The reservation that would go short then.
const Reservation* cuts_into(const Situation& situation, const Id& job, std::optional<Usec> end);

/// Whether resources are short, and a user other than that one has a job that is passed over.
bool others_wait(const Plan& plan, uid_t uid);

/// The share of the node that each user's running jobs hold, scavengers apart.
std::map<uid_t, double> shares_held(const Situation& situation);
/// What orders the users, of whom the lowest goes first: seconds of the whole node, by weight.
double burden_of(const Situation& situation, uid_t uid, double share_held);

/// Why a job in the lines did not start under that plan.
Reason explain(const Situation& situation, const Plan& plan, const Id& job);

/// When the next few hundred jobs start if every job runs to its time limit and none is added.
std::map<Id, Usec> forecast(Situation situation, Plan plan);

} // namespace corral
