#include "scheduler/scheduler.h"

#include "base/error.h"

#include <algorithm>

namespace corral {
namespace {

/// What a user holds counts as if it had been held this long, so that each start moves them back.
constexpr Usec weight_of_holding = 10min;

/// Between the passes of a search, which so takes a small part of the daemon's time.
constexpr Usec search_pause = 10ms;

bool reserves(const Grant& grant) {
    return !grant.held.empty() || !grant.gpus.empty() || memory_of(grant) > Bytes(0) ||
           !grant.counted.empty();
}

bool fits(const Pool& pool, const Claimant& job) {
    const auto grant = pool.place(job).grant;
    return grant && !pool.over_cap(job, *grant);
}

/// When the job fits, if each running one lasts until its limit. `pool` holds them all, and is left
/// as it is then; or if the job never fits, as it is after all that have a limit.
std::optional<Usec> earliest_start(Pool& pool, const std::vector<Holding>& running,
                                   const Claimant& job, Usec now) {
    std::vector<const Holding*> ending;
    for (const Holding& each : running)
        if (each.end)
            ending.push_back(&each);
    std::ranges::sort(ending, {}, &Holding::end);
    for (auto next = ending.begin(); next != ending.end();) {
        const Usec end = std::max(*(*next)->end, now);
        for (; next != ending.end() && (*next)->end <= end; ++next)
            pool.release(**next);
        if (fits(pool, job))
            return end;
    }
    return std::nullopt;
}

Pool pool_of(const Situation& situation, const std::vector<Holding>& running) {
    Pool pool(situation.hardware, situation.config.reserved_cpus);
    for (const Holding& job : running)
        pool.hold(job);
    return pool;
}

bool outlasts_drain(const Situation& situation, const Demand& demand) {
    return situation.closes_at &&
           (!demand.time_limit || situation.now + *demand.time_limit > *situation.closes_at);
}

Reason behind_drain() {
    return {Wait::Node, "the planned drain, since it would not end before it"};
}

Reason impossible(const Error& error) {
    return {Wait::Impossible, format("a change to it or to the node: {}", error.what())};
}

/// Goes through one user's jobs in order. A line is left once one of its jobs is not taken.
class Cursor {
public:
    using Candidate = std::pair<const Turn, const Lines::Line*>;

    Cursor(const Lines::OfUser& user, const std::map<Id, int>& taken)
        : heads_(user.heads), head_(heads_.begin()), taken_(taken) {}

    const Candidate* peek() {
        for (;;) {
            if (head_ != heads_.end() && (open_.empty() || head_->first < open_.begin()->first))
                open_.insert(*head_++);
            if (open_.empty())
                return nullptr;
            const auto [turn, line] = *open_.begin();
            const auto job = line->jobs.find(turn);
            const auto gone = taken_.find(turn.job);
            if (gone == taken_.end() || gone->second < job->second)
                return &*open_.begin();
            leave_line();
            if (std::next(job) != line->jobs.end())
                open_.emplace(std::next(job)->first, line);
        }
    }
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
    Plan run() &&;

private:
    struct User {
        uid_t uid;
        const UserLimits& limits;
        Cursor cursor;
        int looks_left = Plan::depth;
        /// Later jobs that would keep the user at a cap wait behind the one that it holds back.
        std::map<std::string_view, Id> held_by_cap = {};
    };
    struct Promise {
        Claimant job;
        Grant smallest;
        Pool then; ///< At the reservation's start; or without one, after all limited jobs.
        /// Only the memory of jobs without a limit on it is in its way, and more of those would be.
        bool waits_for_unreserved;
    };
    using Rank = std::tuple<Usec, double, Id>;

    std::optional<Usec> overdue_since(uid_t uid) const;
    Rank rank(const User& user, const Turn& next);
    void take_turns();
    void search(User& user, const Turn& unseen);
    bool consider(User& user, const Id& job, const Demand& demand);
    std::optional<Reason> try_start(User& user, const Id& job, const Demand& demand);
    void note_passed_over(User& user, const Id& job);
    bool is_in_the_way(const Holding& job) const;
    void start(const Id& job, Holding holding);
    void wait_for_unlimited(const Claimant& claimant);
    void reserve(const Id& job, const Claimant& claimant, Grant smallest);

    const Situation& situation_;
    const Plan& before_;
    Plan plan_;
    Pool pool_;
    std::vector<Holding> running_;
    std::map<Id, int> taken_;
    std::map<uid_t, double> shares_;
    std::map<uid_t, User> users_;
    std::optional<Promise> promise_;
    bool renewing_ = true; ///< The job in hand had the reservation before.
};

Pass::Pass(const Situation& situation, const Plan& before)
    : situation_(situation), before_(before), pool_(pool_of(situation, situation.running)),
      running_(situation.running), taken_(situation.taken), shares_(shares_held(situation)) {
    for (const auto& [uid, lines] : situation.waiting.users())
        if (const UserLimits* limits = situation.limits_of(uid))
            users_.emplace(uid, User{uid, *limits, Cursor(lines, taken_)});
}

Plan Pass::run() && {
    const auto* place =
        before_.reservation ? situation_.waiting.find(before_.reservation->job) : nullptr;
    if (place && users_.contains(place->uid)) {
        // An array's reservation passes to an element of it that has come back to wait.
        const auto& [turn, count] = *place->line->jobs.lower_bound(
            place->turn().is_array ? Turn{place->turn().nice, place->turn().submitted, false, {}}
                                   : place->turn());
        if (taken_[turn.job] < count)
            consider(users_.at(place->uid), turn.job, *place->line->demand);
    }
    renewing_ = false;
    take_turns();
    for (auto& [uid, user] : users_)
        if (const auto* unseen = plan_.unfinished ? nullptr : user.cursor.peek())
            search(user, unseen->first);
    if (!plan_.searches.empty())
        plan_.next_pass = situation_.now + search_pause;
    if (plan_.unfinished)
        plan_.passed_over.insert(before_.passed_over.begin(), before_.passed_over.end());
    return std::move(plan_);
}

std::optional<Usec> Pass::overdue_since(uid_t uid) const {
    const auto found = before_.passed_over.find(uid);
    if (found == before_.passed_over.end() || situation_.now - found->second.since < Plan::patience)
        return std::nullopt;
    return found->second.since;
}

Pass::Rank Pass::rank(const User& user, const Turn& next) {
    if (situation_.config.order == Order::Submission)
        return {{}, 0, next.submitted};
    return {overdue_since(user.uid).value_or(Usec::max()),
            situation_.use.of(user.uid) + shares_[user.uid] * to_seconds(weight_of_holding),
            next.submitted};
}

void Pass::take_turns() {
    std::multimap<Rank, User*> turns;
    const auto line_up = [&](User& user) {
        if (const auto* next = user.looks_left > 0 ? user.cursor.peek() : nullptr)
            turns.emplace(rank(user, next->first), &user);
    };
    for (auto& [uid, user] : users_)
        line_up(user);
    while (!turns.empty() && plan_.starts.size() < Plan::most_starts) {
        User& user = *turns.extract(turns.begin()).mapped();
        const auto [turn, line] = *user.cursor.peek();
        if (!consider(user, turn.job, *line->demand)) {
            user.cursor.leave_line();
            --user.looks_left;
        }
        line_up(user);
    }
    plan_.unfinished = !turns.empty();
}

/// Looks at some of the demands beyond the depth, so that in the end none is left out.
void Pass::search(User& user, const Turn& unseen) {
    const auto earlier = before_.searches.find(user.uid);
    const bool goes_on = earlier != before_.searches.end();
    if ((!goes_on && situation_.unchanged) || (promise_ && !pool_.has_free_cpus()))
        return;
    const bool again = goes_on && (earlier->second.again || !situation_.unchanged);
    const auto& heads = situation_.waiting.users().at(user.uid).heads;
    auto head = heads.lower_bound(goes_on ? std::max(earlier->second.next, unseen) : unseen);
    for (int looks = 0; head != heads.end() && looks < Plan::depth; ++looks, ++head) {
        const auto& [turn, line] = *head;
        if (taken_[turn.job] < line->jobs.at(turn) && consider(user, turn.job, *line->demand)) {
            plan_.unfinished = true;
            break;
        }
    }
    if (head != heads.end())
        plan_.searches[user.uid] = {head->first, again};
    else if (again)
        plan_.searches[user.uid] = {unseen};
}

/// True if it starts.
bool Pass::consider(User& user, const Id& job, const Demand& demand) {
    if (plan_.reasons.contains(job))
        return false;
    std::optional<Reason> reason;
    try {
        reason = try_start(user, job, demand);
    } catch (const Error& error) {
        reason = impossible(error);
    }
    if (!reason)
        return true;
    if (reason->kind != Wait::Impossible && reason->kind != Wait::Node &&
        !plan_.passed_over.contains(user.uid))
        note_passed_over(user, job);
    plan_.reasons.emplace(job, std::move(*reason));
    return false;
}

void Pass::note_passed_over(User& user, const Id& job) {
    const auto earlier = before_.passed_over.find(user.uid);
    // An array keeps its id while its elements start.
    const bool still = earlier != before_.passed_over.end() && earlier->second.job == job &&
                       std::ranges::count(plan_.starts, job, &Plan::Start::job) == 0;
    plan_.passed_over[user.uid] = {job, still ? earlier->second.since : situation_.now};
    // The user's later jobs could keep them at a cap whenever an overdue job's turn came.
    if (still && overdue_since(user.uid))
        each_cap(user.limits, [&](const Cap& cap) { user.held_by_cap[cap.kind] = job; });
}

std::optional<Reason> Pass::try_start(User& user, const Id& job, const Demand& demand) {
    if (outlasts_drain(situation_, demand))
        return behind_drain();
    for (const auto& [capped, earlier] : user.held_by_cap)
        if (demand.takes(capped))
            return Reason{Wait::UserLimit, "your earlier " + earlier.title()};

    const Claimant claimant{user.uid, user.limits, demand};
    Verdict verdict = pool_.place(claimant);
    const auto behind = [this] {
        return Reason{Wait::Turn, "its turn, after " + plan_.reservation->job.title()};
    };
    bool has_caps = false;
    each_cap(user.limits, [&](const Cap&) { has_caps = true; });
    // The common case in a long queue, which needs no closer look.
    if (promise_ && !verdict.grant && !has_caps)
        return behind();
    Grant smallest = pool_.smallest_grant(claimant);
    if (const auto cap = pool_.over_cap(claimant, verdict.grant ? *verdict.grant : smallest)) {
        verdict = {{}, format("your other jobs to end ({})", describe(*cap))};
        // Its user's short jobs may have started ahead of the job with the reservation.
        if (!renewing_) {
            user.held_by_cap[cap->kind] = job;
            return Reason{Wait::UserLimit, std::move(verdict.waits_for)};
        }
    }
    if (reserves(smallest) && !situation_.blocked_by.empty())
        return Reason{Wait::Node, situation_.blocked_by};
    if (!verdict.grant && promise_)
        return behind();
    if (!verdict.grant) {
        reserve(job, claimant, std::move(smallest));
        return promise_ ? Reason{Wait::Resources, std::move(verdict.waits_for)} : behind_drain();
    }
    Holding holding{user.uid, std::make_shared<Grant>(std::move(*verdict.grant)),
                    demand.time_limit ? std::optional(situation_.now + *demand.time_limit)
                                      : std::nullopt};
    if (is_in_the_way(holding)) {
        if ((promise_->waits_for_unreserved && memory_of(*holding.grant) == Bytes(0)) ||
            promise_->then.is_hindered(promise_->job, promise_->smallest, holding))
            return behind();
        promise_->then.hold(holding);
    }
    start(job, std::move(holding));
    return std::nullopt;
}

/// Whether it would still run when the reservation needs its resources.
bool Pass::is_in_the_way(const Holding& job) const {
    if (!promise_)
        return false;
    const Plan::Reservation& reserved = *plan_.reservation;
    if (reserved.start)
        return !job.end || job.end > reserved.start;
    return !job.end && reserved.holding_since && !(reserved.is_blocked && pool_.is_half_idle());
}

void Pass::start(const Id& job, Holding holding) {
    pool_.hold(holding);
    shares_[holding.uid] += pool_.share_of(holding);
    ++taken_[job];
    running_.push_back(std::move(holding));
    plan_.starts.push_back({job, running_.back()});
}

/// Makes none if the job could then not end before a planned drain.
void Pass::reserve(const Id& job, const Claimant& claimant, Grant smallest) {
    Pool then = pool_;
    const auto start = earliest_start(then, running_, claimant, situation_.now);
    if (situation_.closes_at && start &&
        *start + *claimant.demand.time_limit > *situation_.closes_at)
        return;
    plan_.reservation = {job, start};
    Pool booked = pool_;
    bool some_have_more = false;
    for (const Holding& each : running_) {
        if (each.memory_in_use > Bytes(0)) {
            booked.release(each);
            booked.hold({each.uid, each.grant, each.end});
            some_have_more = true;
        }
    }
    promise_.emplace(Promise{claimant, std::move(smallest), std::move(then),
                             some_have_more && fits(booked, claimant)});
    if (!start)
        wait_for_unlimited(claimant);
}

/// After too long a time of holding jobs back, all that run without a limit become the blockers,
/// and any job may go ahead until those are out of the way.
void Pass::wait_for_unlimited(const Claimant& claimant) {
    Plan::Reservation& reserved = *plan_.reservation;
    const Usec now = situation_.now;
    const Plan::Reservation* earlier =
        renewing_ && !before_.reservation->start ? &*before_.reservation : nullptr;
    reserved.holding_since = earlier ? earlier->holding_since : now;
    const bool gives_way = now - reserved.holding_since.value_or(now) >= Plan::longest_idling;
    Pool blocked(situation_.hardware, situation_.config.reserved_cpus);
    for (const Holding& each : running_) {
        if (!each.end && (!earlier || gives_way || earlier->blockers.contains(each.grant))) {
            reserved.blockers.insert(each.grant);
            blocked.hold(each);
        }
    }
    reserved.is_blocked = !fits(blocked, claimant);
    if (gives_way)
        reserved.holding_since.reset();
    else if (!reserved.is_blocked)
        reserved.holding_since = reserved.holding_since.value_or(now);
    if (reserved.holding_since)
        plan_.next_pass = *reserved.holding_since + Plan::longest_idling;
}

} // namespace

Plan schedule(const Situation& situation, const Plan& before) {
    return Pass(situation, before).run();
}

bool delays_reservation(const Situation& situation, const Plan& plan, const Grant& job,
                        std::optional<Usec> end) {
    const auto* place = plan.reservation ? situation.waiting.find(plan.reservation->job) : nullptr;
    const UserLimits* limits = place ? situation.limits_of(place->uid) : nullptr;
    std::vector<Holding> running = situation.running;
    const auto changed =
        std::ranges::find(running, &job, [](const Holding& each) { return each.grant.get(); });
    if (!limits || changed == running.end() || !changed->end || (end && end <= changed->end))
        return false;
    const Claimant reserved{place->uid, *limits, *place->line->demand};
    Pool then = pool_of(situation, running);
    Pool otherwise = then;
    if (fits(then, reserved))
        return false;
    const auto before = earliest_start(then, running, reserved, situation.now);
    if (!before)
        return !end && plan.reservation->holding_since &&
               then.is_hindered(reserved, then.smallest_grant(reserved), *changed);
    changed->end = end;
    return earliest_start(otherwise, running, reserved, situation.now).value_or(Usec::max()) >
           *before;
}

bool others_wait(const Plan& plan, uid_t uid) {
    return plan.reservation && plan.passed_over.size() > plan.passed_over.count(uid);
}

std::map<uid_t, double> shares_held(const Situation& situation) {
    const Pool pool(situation.hardware, situation.config.reserved_cpus);
    std::map<uid_t, double> shares;
    for (const Holding& job : situation.running)
        shares[job.uid] += pool.share_of(job);
    return shares;
}

Reason explain(const Situation& situation, const Plan& plan, const Id& job) {
    const Lines::Place* place = situation.waiting.find(job);
    if (!place)
        return {Wait::Turn, "its turn"};
    const UserLimits* limits = situation.limits_of(place->uid);
    if (!limits)
        return {Wait::Node, "the lookup of its user's groups"};
    if (outlasts_drain(situation, *place->line->demand))
        return behind_drain();
    const Id& head = place->line->jobs.begin()->first.job;
    const auto own = plan.reasons.find(job);
    const auto known = own != plan.reasons.end() ? own : plan.reasons.find(head);
    if (known != plan.reasons.end() && known->second.kind != Wait::Turn) {
        if (known == own || known->second.kind != Wait::Resources)
            return known->second;
    } else {
        try {
            Pool(situation.hardware, situation.config.reserved_cpus)
                .smallest_grant({place->uid, *limits, *place->line->demand});
        } catch (const Error& error) {
            return impossible(error);
        }
    }
    return {Wait::Turn,
            plan.reservation ? "its turn, after " + plan.reservation->job.title() : "its turn"};
}

} // namespace corral
