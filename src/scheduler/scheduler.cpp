#include "scheduler/scheduler.h"

#include "base/error.h"

#include <algorithm>

namespace corral {
namespace {

/// What a user holds counts as if it had been held this long, so that each start moves them back.
constexpr Usec weight_of_holding = 10min;

bool reserves(const Grant& grant) {
    return !grant.held.empty() || !grant.gpus.empty() || memory_of(grant) > Bytes(0);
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
        std::optional<Id> held_by_cap = {};
        std::optional<Id> held_by_gpu_cap = {};
    };
    struct Promise {
        Claimant job;
        Grant smallest;
        Pool then; ///< At the reservation's start; or without one, after all limited jobs.
    };
    using Rank = std::tuple<Usec, double, Id>;

    std::optional<Usec> overdue_since(uid_t uid) const;
    Rank rank(const User& user, const Turn& next);
    void take_turns();
    bool consider(User& user, const Id& job, const Demand& demand);
    std::optional<Reason> try_start(User& user, const Id& job, const Demand& demand);
    void note_passed_over(User& user, const Id& job);
    bool outlasts_reservation(const Demand& demand) const;
    void start(const Id& job, const Claimant& claimant, Grant grant);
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
    : situation_(situation), before_(before),
      pool_(situation.hardware, situation.config.reserved_cpus), running_(situation.running),
      taken_(situation.taken), shares_(shares_held(situation)) {
    for (const Holding& job : running_)
        pool_.hold(job.uid, *job.grant);
    for (const auto& [uid, lines] : situation.waiting.users())
        if (const UserLimits* limits = situation.limits_of(uid))
            users_.emplace(uid, User{uid, *limits, Cursor(lines, taken_)});
}

Plan Pass::run() && {
    const auto* place =
        before_.reservation ? situation_.waiting.find(before_.reservation->job) : nullptr;
    if (place && users_.contains(place->uid) &&
        taken_[place->turn.job] < place->line->jobs.at(place->turn))
        consider(users_.at(place->uid), place->turn.job, *place->line->demand);
    renewing_ = false;
    take_turns();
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
    if (still && overdue_since(user.uid) && user.limits.max_cpus)
        user.held_by_cap = job;
    if (still && overdue_since(user.uid) && user.limits.max_gpus)
        user.held_by_gpu_cap = job;
}

std::optional<Reason> Pass::try_start(User& user, const Id& job, const Demand& demand) {
    if (const auto closes = situation_.closes_at;
        closes && (!demand.time_limit || situation_.now + *demand.time_limit > *closes))
        return behind_drain();
    if (const auto earlier = user.held_by_cap || !(demand.resources.gpus > 0)
                                 ? user.held_by_cap
                                 : user.held_by_gpu_cap)
        return Reason{Wait::UserLimit, "your earlier " + earlier->title()};

    const Claimant claimant{user.uid, user.limits, demand};
    Verdict verdict = pool_.place(claimant);
    const auto behind = [this] {
        return Reason{Wait::Turn, "its turn, after " + plan_.reservation->job.title()};
    };
    // The common case in a long queue, which needs no closer look.
    if (promise_ && !verdict.grant && !user.limits.max_cpus && !user.limits.max_gpus)
        return behind();
    Grant smallest = pool_.smallest_grant(claimant);
    if (const auto cap = pool_.over_cap(claimant, verdict.grant ? *verdict.grant : smallest)) {
        verdict = {{}, format("your other jobs to end ({})", cap->setting)};
        // Its user's short jobs may have started ahead of the job with the reservation.
        if (!renewing_) {
            (cap->of_gpus ? user.held_by_gpu_cap : user.held_by_cap) = job;
            return Reason{Wait::UserLimit, std::move(verdict.waits_for)};
        }
    }
    if (reserves(smallest) && !situation_.blocked_by.empty())
        return Reason{Wait::Node, situation_.blocked_by};
    if (promise_ &&
        (!verdict.grant ||
         (outlasts_reservation(demand) &&
          promise_->then.is_hindered(promise_->job, promise_->smallest, user.uid, *verdict.grant))))
        return behind();
    if (!verdict.grant) {
        reserve(job, claimant, std::move(smallest));
        return promise_ ? Reason{Wait::Resources, std::move(verdict.waits_for)} : behind_drain();
    }
    start(job, claimant, std::move(*verdict.grant));
    return std::nullopt;
}

bool Pass::outlasts_reservation(const Demand& demand) const {
    return !demand.time_limit ||
           situation_.now + *demand.time_limit > plan_.reservation->start.value_or(Usec::max());
}

void Pass::start(const Id& job, const Claimant& claimant, Grant grant) {
    pool_.hold(claimant.uid, grant);
    if (promise_ && outlasts_reservation(claimant.demand))
        promise_->then.hold(claimant.uid, grant);
    shares_[claimant.uid] += pool_.share_of(grant);
    ++taken_[job];
    const auto limit = claimant.demand.time_limit;
    running_.push_back({claimant.uid, std::make_shared<Grant>(std::move(grant)),
                        limit ? std::optional(situation_.now + *limit) : std::nullopt});
    plan_.starts.push_back({job, running_.back()});
}

/// Makes none if the job could then not end before a planned drain.
void Pass::reserve(const Id& job, const Claimant& claimant, Grant smallest) {
    std::vector<const Holding*> ending;
    for (const Holding& each : running_)
        if (each.end)
            ending.push_back(&each);
    std::ranges::sort(ending, {}, &Holding::end);
    Pool then = pool_;
    std::optional<Usec> start;
    for (auto next = ending.begin(); next != ending.end() && !start;) {
        const Usec end = std::max(*(*next)->end, situation_.now);
        for (; next != ending.end() && (*next)->end <= end; ++next)
            then.release((*next)->uid, *(*next)->grant);
        if (const auto grant = then.place(claimant).grant;
            grant && !then.over_cap(claimant, *grant))
            start = end;
    }
    if (situation_.closes_at && start &&
        *start + *claimant.demand.time_limit > *situation_.closes_at)
        return;
    plan_.reservation = {job, start};
    promise_.emplace(Promise{claimant, std::move(smallest), std::move(then)});
}

} // namespace

Plan schedule(const Situation& situation, const Plan& before) {
    return Pass(situation, before).run();
}

std::map<uid_t, double> shares_held(const Situation& situation) {
    const Pool pool(situation.hardware, situation.config.reserved_cpus);
    std::map<uid_t, double> shares;
    for (const Holding& job : situation.running)
        shares[job.uid] += pool.share_of(*job.grant);
    return shares;
}

Reason explain(const Situation& situation, const Plan& plan, const Id& job) {
    const Lines::Place* place = situation.waiting.find(job);
    if (!place)
        return {Wait::Turn, "its turn"};
    const UserLimits* limits = situation.limits_of(place->uid);
    if (!limits)
        return {Wait::Node, "the lookup of its user's groups"};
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
