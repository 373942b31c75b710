// The part of Pass that keeps resources for the first job that does not fit.
#include "scheduler/pass.h"

namespace corral {

/// Makes none if a reservation stands in the job's way whenever it would fit, and gives that.
const Reservation* Pass::promise(const Contender& job, Grant smallest) {
    const Claimant& claimant = job.claimant;
    Pool then = pool_;
    Holding future = holding_of(job, smallest);
    const Reservation* in_the_way = nullptr;
    // The calendar counts a job that should have ended by now until just after now.
    const auto just_after = [&](Usec start) { return std::max(start, situation_.now + 1us); };
    const auto allows = [&](Usec start) {
        future.end = end_from(situation_, *job.demand, start);
        return !(in_the_way = calendar_.objection(future, just_after(start)));
    };
    if (fits(pool_, claimant))
        allows(situation_.now);
    const auto start = earliest_start(then, running_, claimant, situation_.now, allows);
    if (!start && in_the_way)
        return in_the_way;
    plan_.promise = {job.turn.job, start};
    Pool booked = pool_;
    bool some_have_more = false;
    for (const Holding& each : running_) {
        if (each.memory_in_use > Bytes(0)) {
            booked.release(each);
            booked.hold({each.uid, each.grant, each.end});
            some_have_more = true;
        }
    }
    promised_.emplace(Promised{claimant, std::move(smallest), std::move(then),
                               some_have_more && fits(booked, claimant), calendar_});
    if (start)
        calendar_.hold(future, just_after(*start));
    else
        wait_for_unlimited(claimant);
    return nullptr;
}

/// After too long a time of holding jobs back, all that run without a limit become the blockers,
/// and any job may go ahead until those are out of the way.
void Pass::wait_for_unlimited(const Claimant& claimant) {
    Plan::Promise& made = *plan_.promise;
    const Usec now = situation_.now;
    const Plan::Promise* earlier =
        renewing_ && !before_.promise->start ? &*before_.promise : nullptr;
    made.holding_since = earlier ? earlier->holding_since : now;
    const bool gives_way = now - made.holding_since.value_or(now) >= Plan::longest_idling;
    Pool blocked(situation_.hardware, situation_.config);
    for (const Holding& each : running_) {
        if (!each.end && (!earlier || gives_way || earlier->blockers.contains(each.grant))) {
            made.blockers.insert(each.grant);
            blocked.hold(each);
        }
    }
    made.is_blocked = !fits(blocked, claimant);
    if (gives_way)
        made.holding_since.reset();
    else if (!made.is_blocked)
        made.holding_since = made.holding_since.value_or(now);
    if (made.holding_since)
        plan_.pass_by(*made.holding_since + Plan::longest_idling);
}

bool Pass::has_promise(const Contender& job) const {
    return promised_ && plan_.promise->job == job.turn.job;
}

/// A job's own promise must not stand in its way. Nothing has been added since that was made.
Calendar Pass::calendar_for(const Contender& job) const {
    return has_promise(job) ? promised_->calendar_before : calendar_;
}

/// Whether it would still run when the promised job needs its resources.
bool Pass::outlasts_promise(const Holding& job) const {
    if (!promised_)
        return false;
    const Plan::Promise& made = *plan_.promise;
    if (made.start)
        return !job.end || job.end > made.start;
    // Shares come and go, so a card would never be empty unless it took no more.
    if (!job.end && job.grant->gpu_memory &&
        meet(job.grant->gpus, promised_->then.gpus().nearest_to(promised_->job.demand.resources)))
        return true;
    return !job.end && made.holding_since && !(made.is_blocked && pool_.is_half_idle());
}

bool Pass::hinders_promise(const Holding& job) const {
    return outlasts_promise(job) &&
           ((promised_->waits_for_unreserved && memory_of(*job.grant) == Bytes(0)) ||
            promised_->then.is_hindered(promised_->job, promised_->smallest, job));
}

} // namespace corral
