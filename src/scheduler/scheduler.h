// Decides which waiting jobs start now. It reads no clock and touches no machine.
//
// Users take turns. The first job that does not fit gets a reservation, and keeps it until it
// starts. Another job starts ahead of it only if it ends in time, or takes nothing that it needs.
#pragma once

#include "job/wait.h"
#include "scheduler/lines.h"
#include "scheduler/recent_use.h"

#include <functional>

namespace corral {

/// What a running job holds, and until when.
struct Holding {
    uid_t uid;
    std::shared_ptr<const Grant> grant;
    /// When its time limit runs out.
    std::optional<Usec> end;
};

struct Situation {
    const Hardware& hardware;
    const NodeConfig& config;
    /// Null while they are not known, and the user's jobs then wait.
    std::function<const UserLimits*(uid_t)> limits_of;
    const Lines& waiting;
    std::vector<Holding> running = {};
    RecentUse use = {};
    Usec now{};
    /// A planned drain: jobs must have ended by then.
    std::optional<Usec> closes_at = {};
    /// If it is set, jobs that would reserve something wait for that.
    std::string blocked_by = {};
    /// Jobs of `waiting` that count as gone from it, and how many of each. For a forecast.
    std::map<Id, int> taken = {};
};

struct Plan {
    /// Of one user's different demands, a pass looks at this many that cannot start.
    static constexpr int depth = 100;
    /// A user whose first job has been passed over for this long goes before all others.
    static constexpr Usec patience = 24h;
    static constexpr size_t most_starts = 32;

    struct Start {
        Id job;
        Holding running;
    };
    struct Reservation {
        Id job;
        /// Unknown if it needs what a job without a time limit holds.
        std::optional<Usec> start;
    };
    struct PassedOver {
        Id job;
        Usec since;
    };

    std::vector<Start> starts;
    /// There may be more to start: make another pass as soon as these are under way.
    bool unfinished = false;
    std::optional<Reservation> reservation;
    /// Each user's first job that could run and does not.
    std::map<uid_t, PassedOver> passed_over;
    /// Of the first job of each line that was looked at.
    std::map<Id, Reason> reasons;
};

/// Of the plan before, it reads the reservation and who was passed over. Time alone never lets a
/// job start, so the next pass is due only when the situation changes.
Plan schedule(const Situation& situation, const Plan& before);

/// The share of the node that each user's running jobs hold.
std::map<uid_t, double> shares_held(const Situation& situation);

/// Why a job in the lines did not start under that plan.
Reason explain(const Situation& situation, const Plan& plan, const Id& job);

/// When the next few hundred jobs start if every job runs to its time limit and none is added.
std::map<Id, Usec> forecast(Situation situation, Plan plan);

} // namespace corral
