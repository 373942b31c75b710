// What can be asked about a situation and its plan, beside who starts.
#include "scheduler/pass.h"

#include <algorithm>

namespace corral {
namespace {

/// What a user holds counts as if it had been held this long, so that each start moves them back.
constexpr Usec weight_of_holding = 10min;

std::vector<Holding> without_scavengers(std::vector<Holding> running) {
    std::erase_if(running, [](const Holding& job) { return job.scavenges(); });
    return running;
}

/// Why the job with the promise goes before that one. Nothing if it simply came earlier.
std::string_view advantage(const Situation& situation, const Plan& plan, const Lines::Place& ahead,
                           const Lines::Place& job) {
    const Turn& theirs = ahead.turn();
    const Turn& own = job.turn();
    const auto passed_over = plan.passed_over.find(ahead.uid);
    if (theirs.tier <= tier::first)
        return ", which an administrator has put first";
    if (theirs.tier < own.tier)
        return ", whose partition has a higher priority";
    if (ahead.uid == job.uid)
        return theirs.place < own.place ? ", which has been put first" : "";
    if (situation.config.order == Order::Submission)
        return "";
    if (passed_over != plan.passed_over.end() &&
        situation.now - passed_over->second.since >= Plan::patience)
        return ", which has been passed over for a day";
    return burden_of(situation, ahead.uid, 0) < burden_of(situation, job.uid, 0)
               ? ", whose user has used less lately"
               : "";
}

} // namespace

bool fits(const Pool& pool, const Claimant& job) {
    const auto grant = pool.place(job).grant;
    return grant && !pool.over_cap(job, *grant);
}

std::optional<Usec> earliest_start(Pool& pool, const std::vector<Holding>& running,
                                   const Claimant& job, Usec now,
                                   const std::function<bool(Usec)>& allows) {
    std::vector<const Holding*> ending;
    for (const Holding& each : running)
        if (each.end)
            ending.push_back(&each);
    std::ranges::sort(ending, {}, &Holding::end);
    for (auto next = ending.begin(); next != ending.end();) {
        const Usec end = std::max(*(*next)->end, now);
        for (; next != ending.end() && (*next)->end <= end; ++next)
            pool.release(**next);
        if (fits(pool, job) && allows(end))
            return end;
    }
    return std::nullopt;
}

std::optional<Usec> end_from(const Situation& situation, const Demand& demand, Usec start) {
    const Reservation* own = find_reservation(situation.reservations, demand.reservation);
    if (own && !situation.config.partition_of(demand.partition).preemptible)
        return std::min(demand.time_limit ? start + *demand.time_limit : Usec::max(), own->end);
    return demand.time_limit ? std::optional(start + *demand.time_limit) : std::nullopt;
}

std::optional<Reason> barred(const Situation& situation, const Pool& pool, const Claimant& job) {
    if (situation.reservations.empty())
        return std::nullopt;
    const Partition& partition = situation.config.partition_of(job.demand.partition);
    const std::optional<Usec> end = end_from(situation, job.demand, situation.now);
    if (partition.preemptible) {
        // It would be evicted before it had done anything.
        const auto drain = std::ranges::find_if(situation.reservations, &Reservation::is_drain);
        if (drain != situation.reservations.end() && end.value_or(Usec::max()) > drain->start &&
            situation.now + 2 * partition.grace >= drain->start)
            return behind(situation, *drain, job.demand);
        return std::nullopt;
    }
    const Holding alone{job.uid, std::make_shared<Grant>(pool.smallest_grant(job)), end};
    if (const Reservation* own = find_reservation(situation.reservations, job.demand.reservation);
        own && own->start > situation.now)
        return Reason{Wait::Reservation, format("its reservation, {}, to begin", own->name)};
    if (const Reservation* other =
            Calendar::bar(situation.reservations, pool, alone, situation.now))
        return behind(situation, *other, job.demand);
    return std::nullopt;
}

Reason behind(const Situation& situation, const Reservation& reservation, const Demand& demand) {
    if (reservation.is_drain())
        return {Wait::Node, "the planned drain, since it would not end before it"};
    if (reservation.serial == demand.reservation)
        return {Wait::Resources, format("room in its reservation, {}", reservation.name)};
    return {Wait::Reservation, format("the reservation {} to end{}", reservation.name,
                                      reservation.start <= situation.now ? ""
                                      : demand.time_limit ? ", since it would run into it"
                                                          : ", since it has no --time")};
}

Reason impossible(const Error& error) {
    return {Wait::Impossible, format("a change to it or to the node: {}", error.what())};
}

bool delays_promise(const Situation& situation, const Plan& plan, const Id& job,
                    std::optional<Usec> end) {
    const auto* place = plan.promise ? situation.waiting.find(plan.promise->job) : nullptr;
    const UserLimits* limits = place ? situation.limits_of(place->uid) : nullptr;
    std::vector<Holding> running = without_scavengers(situation.running);
    const auto changed = std::ranges::find(running, job, &Holding::job);
    if (!limits || changed == running.end() || !changed->end || (end && end <= changed->end))
        return false;
    const Claimant promised{place->uid, *limits, *place->line->demand};
    Pool then(situation.hardware, situation.config);
    for (const Holding& each : running)
        then.hold(each);
    Pool otherwise = then;
    if (fits(then, promised))
        return false;
    const auto any_time = [](Usec) { return true; };
    const auto before = earliest_start(then, running, promised, situation.now, any_time);
    if (!before)
        return !end && plan.promise->holding_since &&
               std::ranges::any_of(running, [&](const Holding& each) {
                   return each.job == job &&
                          then.is_hindered(promised, then.smallest_grant(promised), each);
               });
    for (Holding& each : running)
        each.end = each.job == job ? end : each.end;
    return earliest_start(otherwise, running, promised, situation.now, any_time)
               .value_or(Usec::max()) > *before;
}

const Reservation* cuts_into(const Situation& situation, const Id& job, std::optional<Usec> end) {
    if (situation.reservations.empty())
        return nullptr;
    const Pool pool(situation.hardware, situation.config);
    Calendar calendar(situation.reservations, pool, situation.now);
    const std::vector<Holding> running = without_scavengers(situation.running);
    for (const Holding& each : running)
        calendar.hold(each);
    // Only the time that is added counts.
    for (Holding each : running) {
        if (each.job != job || !each.end || (end && end <= each.end))
            continue;
        const Usec from = std::max(*std::exchange(each.end, end), situation.now + 1us);
        if (const Reservation* other = calendar.objection(each, from); other && !other->is_drain())
            return other;
        calendar.hold(each, from);
    }
    return nullptr;
}

bool others_wait(const Plan& plan, uid_t uid) {
    return plan.promise && plan.passed_over.size() > plan.passed_over.count(uid);
}

std::map<uid_t, double> shares_held(const Situation& situation) {
    const Pool pool(situation.hardware, situation.config);
    std::map<uid_t, double> shares;
    for (const Holding& job : situation.running)
        if (!job.scavenges())
            shares[job.uid] += pool.share_of(job);
    return shares;
}

double burden_of(const Situation& situation, uid_t uid, double share_held) {
    const UserLimits* limits = situation.limits_of(uid);
    return (situation.use.of(uid) + share_held * to_seconds(weight_of_holding)) /
           (limits ? limits->weight : situation.config.limits.weight).value_or(1);
}

Reason explain(const Situation& situation, const Plan& plan, const Id& job) {
    const Lines::Place* place = situation.waiting.find(job);
    if (!place)
        return {Wait::Turn, "its turn"};
    const UserLimits* limits = situation.limits_of(place->uid);
    if (!limits)
        return {Wait::Node, "the lookup of its user's groups"};
    if (std::ranges::any_of(plan.newcomers,
                            [&](const Plan::Newcomer& each) { return each.running.job == job; }))
        return {Wait::Resources, "other jobs to make way"};
    const Id& head = place->line->jobs.begin()->first.job;
    const auto own = plan.reasons.find(job);
    const auto known = own != plan.reasons.end() ? own : plan.reasons.find(head);
    const bool has_no_promise = place->turn().tier >= tier::scavenging ||
                                place->turn().tier == tier::reserved || !plan.promise;
    if (known != plan.reasons.end() && known->second.kind != Wait::Turn) {
        if (known == own || known->second.kind != Wait::Resources || has_no_promise)
            return known->second;
    } else {
        try {
            const Pool pool(situation.hardware, situation.config);
            const Claimant claimant{place->uid, *limits, *place->line->demand};
            pool.smallest_grant(claimant);
            if (auto reason = barred(situation, pool, claimant))
                return std::move(*reason);
        } catch (const Error& error) {
            return impossible(error);
        }
    }
    if (has_no_promise)
        return {Wait::Turn, "its turn"};
    const Lines::Place* ahead = situation.waiting.find(plan.promise->job);
    return {Wait::Turn, format("its turn, after {}{}", situation.title_of(plan.promise->job),
                               ahead ? advantage(situation, plan, *ahead, *place) : "")};
}

} // namespace corral
