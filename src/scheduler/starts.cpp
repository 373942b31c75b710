// The part of Pass that decides whether one job starts.
#include "scheduler/pass.h"

#include <algorithm>

namespace corral {
namespace {

bool reserves(const Grant& grant) {
    return !grant.held.empty() || !grant.gpus.empty() || memory_of(grant) > Bytes(0) ||
           !grant.counted.empty();
}

/// explain() adds the job that it is behind, for those who ask.
Reason behind_promise() {
    return {Wait::Turn, {}};
}

Holding with_grant(Holding job, Grant grant) {
    job.grant = std::make_shared<Grant>(std::move(grant));
    return job;
}

} // namespace

void Pass::hold(const Holding& job) {
    if (leftovers_)
        leftovers_->hold(job);
    if (after_reclaims_ && !job.scavenges())
        after_reclaims_->hold(job);
    (job.scavenges() ? scavenged_ : shares_)[job.uid] += pool_.share_of(job);
    if (job.scavenges())
        return;
    pool_.hold(job);
    calendar_.hold(job);
    running_.push_back(job);
}

/// Only before any scavenger is considered.
void Pass::release(const Holding& job) {
    shares_[job.uid] -= pool_.share_of(job);
    pool_.release(job);
    if (after_reclaims_)
        after_reclaims_->release(job);
    calendar_.release(job);
    std::erase_if(running_, [&](const Holding& each) { return each.grant == job.grant; });
}

Holding Pass::holding_of(const Contender& job, Grant grant) const {
    if (job.turn.tier == tier::urgent)
        grant.precedence = Precedence::Urgent;
    if (grant.memory_grows())
        grant.memory_steps[0].time = situation_.now;
    return {.uid = job.claimant.uid,
            .grant = std::make_shared<Grant>(std::move(grant)),
            .end = end_from(situation_, *job.demand, situation_.now),
            .job = job.turn.job};
}

void Pass::admit(Plan::Newcomer newcomer) {
    hold(newcomer.running);
    ++taken_[newcomer.running.job];
    if (!preemption_.admit(newcomer))
        return plan_.newcomers.push_back(std::move(newcomer));
    Holding& started = newcomer.running;
    started.end = end_from(situation_, *newcomer.demand, situation_.now);
    plan_.starts.push_back({started.job, std::move(started)});
}

/// Others have been preempted for it, so it keeps its resources for as long as it still wants them.
void Pass::renew(Plan::Newcomer newcomer) {
    Holding& job = newcomer.running;
    release(job);
    const Lines::Place* place = situation_.waiting.find(job.job);
    if (!place || place->line->demand != newcomer.demand || !users_.contains(job.uid) ||
        taken_[job.job] >= place->job->second || !situation_.blocked_by.empty())
        return;
    if (job.grant->precedence == Precedence::Ordinary) {
        // What an urgent job takes comes from the running jobs.
        std::optional<Pool> ordinary;
        for (const Holding& each : running_)
            if (each.grant->precedence == Precedence::Urgent)
                (ordinary ? *ordinary : ordinary.emplace(pool_)).release(each);
        if (!(ordinary ? *ordinary : pool_).has_room(*job.grant))
            return;
        const Claimant claimant{job.uid, users_.at(job.uid).limits, *newcomer.demand};
        Grant elsewhere = preemption_.place(pool_, claimant, *job.grant);
        elsewhere.memory_steps = job.grant->memory_steps;
        if (Holding moved = with_grant(job, std::move(elsewhere)); preemption_.is_clear(moved))
            job = std::move(moved);
    }
    admit(std::move(newcomer));
}

/// Behind an earlier job that a cap holds back; or behind its user's overdue job, since it could
/// keep them at a cap whenever that one's turn came.
std::optional<Reason> Pass::held_back(const Contender& job) const {
    const std::optional<Id>& overdue = users_.at(job.claimant.uid).overdue;
    if (held_by_cap_.empty() && !overdue)
        return std::nullopt;
    const bool scavenges = job.turn.tier >= tier::scavenging;
    for (const Cap& cap : pool_.caps_of(job.claimant)) {
        const auto earlier = held_by_cap_.find({cap.scope, cap.kind});
        const bool is_shared = cap.scope.first == Cap::everyone;
        if (!job.demand->takes(cap.kind) || cap.most == 0)
            continue;
        if (earlier != held_by_cap_.end() && is_shared)
            return Reason{Wait::PartitionLimit,
                          format("its turn, after {} ({})", situation_.title_of(earlier->second),
                                 describe(cap))};
        if (earlier != held_by_cap_.end() || (overdue && !is_shared && !scavenges))
            return Reason{Wait::UserLimit,
                          "your earlier " + situation_.title_of(earlier != held_by_cap_.end()
                                                                    ? earlier->second
                                                                    : *overdue)};
    }
    return std::nullopt;
}

Reason Pass::note_cap(const Contender& job, const Cap& cap) {
    if (!renewing_)
        held_by_cap_[{cap.scope, cap.kind}] = job.turn.job;
    if (cap.scope.first == Cap::everyone)
        return {Wait::PartitionLimit, format("its partition's jobs to end ({})", describe(cap))};
    return {Wait::UserLimit, format("your other jobs to end ({})", describe(cap))};
}

/// Where it disturbs scavengers least, unless that is in the way of the promise and another is not.
Holding Pass::place_beside_promise(const Contender& job, Grant anywhere) {
    Holding best = holding_of(job, preemption_.place(pool_, job.claimant, anywhere));
    if ((best.grant->held == anywhere.held && !anywhere.gpu_memory) || !hinders_promise(best))
        return best;
    if (anywhere.gpu_memory) {
        const auto kept = promised_->then.gpus().nearest_to(promised_->job.demand.resources);
        anywhere = pool_.place(job.claimant, {{}, kept}).grant.value_or(anywhere);
    }
    return pool_.over_cap(job.claimant, anywhere) ? best : holding_of(job, std::move(anywhere));
}

std::optional<Reason> Pass::try_start(const Contender& job) {
    const Claimant& claimant = job.claimant;
    if (auto reason = barred(situation_, pool_, claimant))
        return reason;
    if (auto reason = held_back(job))
        return reason;
    Verdict verdict = pool_.place(claimant);
    // The common case in a long queue, which needs no closer look.
    if (promised_ && !verdict.grant && job.turn.tier > tier::reserved &&
        (situation_.sweeps.empty() || plan_.asker) && !may_reclaim(job) &&
        pool_.caps_of(claimant).empty())
        return behind_promise();
    Grant smallest = pool_.smallest_grant(claimant);
    const auto cap = pool_.over_cap(claimant, verdict.grant ? *verdict.grant : smallest);
    if (cap) {
        Reason reason = note_cap(job, *cap);
        // Short jobs under that cap may have started ahead of the job with the promise.
        if (!renewing_)
            return reason;
        verdict = {{}, std::move(reason.text)};
    }
    if (reserves(smallest) && !situation_.blocked_by.empty())
        return Reason{Wait::Node, situation_.blocked_by};
    if (verdict.grant) {
        const Holding prompt = place_beside_promise(job, std::move(*verdict.grant));
        // Scavengers may cost the promise their grace, but a reservation nothing.
        Holding holding = prompt;
        if (holding.end && !preemption_.is_clear(holding))
            holding.end =
                end_from(situation_, *job.demand, situation_.now + preemption_.longest_grace());
        if (const Reservation* in_the_way = calendar_.objection(holding)) {
            verdict.waits_for = behind(situation_, *in_the_way, *job.demand).text;
        } else if (hinders_promise(prompt)) {
            return behind_promise();
        } else {
            if (outlasts_promise(prompt))
                promised_->then.hold(prompt);
            admit({std::move(holding), job.demand, situation_.now});
            return std::nullopt;
        }
    }
    if (job.turn.tier == tier::urgent && !cap && make_way(job))
        return std::nullopt;
    return wait_for_resources(job, std::move(smallest), std::move(verdict.waits_for));
}

Reason Pass::wait_for_resources(const Contender& job, Grant smallest, std::string waits_for) {
    // A job in a reservation has its time set aside already.
    const bool is_booked = find_reservation(situation_.reservations, job.demand->reservation);
    Reason reason{Wait::Resources, std::move(waits_for)};
    if (promised_ && !is_booked)
        reason = behind_promise();
    else if (const Reservation* in_the_way =
                 is_booked ? nullptr : promise(job, std::move(smallest)))
        reason = behind(situation_, *in_the_way, *job.demand);
    if (ask_for_slots(job))
        return {Wait::Resources, "a sweep to finish a command"};
    if (may_reclaim(job) && reclaim_for(job))
        return {Wait::Resources, "a job whose GPUs are idle to make way"};
    if (job.turn.tier == tier::urgent && reason.kind == Wait::Resources)
        reason.text += ", since too few running jobs can make way";
    return reason;
}

Pool& Pass::leftovers() {
    if (leftovers_)
        return *leftovers_;
    leftovers_ = pool_;
    for (Holding each : situation_.running) {
        if (each.yielding)
            each.memory_in_use = std::max(each.memory_in_use, each.yielding->had);
        if (each.scavenges())
            leftovers_->hold(each);
    }
    return *leftovers_;
}

std::optional<Reason> Pass::try_scavenging(const Contender& job) {
    if (auto reason = barred(situation_, pool_, job.claimant))
        return reason;
    if (auto reason = held_back(job))
        return reason;
    Verdict verdict = leftovers().place(job.claimant);
    const Grant smallest = pool_.smallest_grant(job.claimant);
    if (const auto cap =
            leftovers_->over_cap(job.claimant, verdict.grant ? *verdict.grant : smallest))
        return note_cap(job, *cap);
    if (!situation_.blocked_by.empty())
        return Reason{Wait::Node, situation_.blocked_by};
    if (!verdict.grant)
        return Reason{Wait::Resources, "idle resources: " + verdict.waits_for};
    admit({holding_of(job, std::move(*verdict.grant)), job.demand, situation_.now});
    return std::nullopt;
}

/// A job that is frozen ends later, so none is touched that would then cut into a reservation. One
/// that cannot be requeued gives up only its CPUs.
bool Pass::make_way(const Contender& job) {
    Pool rest(situation_.hardware, situation_.config);
    Calendar calendar = calendar_;
    std::set<Id> yielders;
    for (const Holding& each : running_) {
        Holding endless = each;
        endless.end.reset();
        const bool has_started = !situation_.waiting.find(each.job);
        calendar.release(each);
        const bool yields = each.grant->precedence == Precedence::Ordinary && has_started &&
                            (each.yielding || each.can_requeue) &&
                            !find_reservation(situation_.reservations, each.grant->reservation) &&
                            !calendar.objection(endless);
        calendar.hold(yields ? endless : each);
        if (yields)
            yielders.insert(each.job);
        if (Grant kept = *each.grant; !yields || !each.can_requeue) {
            kept.held = yields ? CpuSet() : kept.held;
            rest.hold(with_grant(each, std::move(kept)));
        }
    }
    // What is idle may be so for a reservation. The second try leaves that alone.
    Grant idle;
    idle.held = pool_.free_cpus();
    idle.gpus = pool_.gpus().free();
    for (int tries = 0; tries < 2; ++tries) {
        auto anywhere = rest.place(job.claimant).grant;
        if (!anywhere)
            return false;
        Holding holding =
            holding_of(job, preemption_.place(rest, job.claimant, std::move(*anywhere), yielders));
        Grant added = *holding.grant;
        added.held = added.held & idle.held;
        std::erase_if(added.gpus,
                      [&](const Gpu& gpu) { return std::ranges::count(idle.gpus, gpu) == 0; });
        if (!calendar.objection(with_grant(holding, std::move(added)))) {
            admit({std::move(holding), job.demand, situation_.now, std::move(yielders)});
            return true;
        }
        rest.hold({Cap::everyone, std::make_shared<Grant>(idle), {}});
    }
    return false;
}

} // namespace corral
