// The part of Pass that has sweeps close slots when it is another job's turn, and open them again.
#include "scheduler/pass.h"

#include <algorithm>

namespace corral {

Pass::Rank Pass::rank(const RunningSweep& sweep) {
    const Grant& grant = *sweep.rest.grant;
    const bool is_booked = find_reservation(situation_.reservations, grant.reservation);
    return rank(sweep.rest.uid,
                {.tier = is_booked ? tier::reserved
                                   : tier::of(situation_.config.partition_of(grant.partition)),
                 .submitted = sweep.rest.job},
                false);
}

/// One job at a time asks, and keeps its turn until it starts. Which slots close depends on whose
/// commands end first, so a later pass may have to ask for more.
bool Pass::ask_for_slots(const Contender& job) {
    if (plan_.asker || situation_.sweeps.empty())
        return false;
    const Rank own = rank(job.claimant.uid, job.turn);
    std::multimap<Rank, const RunningSweep*, std::greater<>> givers;
    for (const RunningSweep& sweep : situation_.sweeps)
        if (const Rank theirs = rank(sweep);
            !sweep.open.empty() && (std::get<int>(own) < std::get<int>(theirs) ||
                                    (sweep.rest.uid != job.claimant.uid &&
                                     (own < theirs || before_.asker == job.turn.job))))
            givers.emplace(theirs, &sweep);
    if (givers.empty())
        return false;
    Pool pool = pool_;
    for (const auto& [theirs, sweep] : givers)
        for (const Holding& slot : sweep->open)
            pool.release(slot);
    if (!fits(pool, job.claimant))
        return false;

    pool = pool_;
    Calendar calendar = calendar_for(job);
    std::map<Id, int> closing;
    for (const auto& [theirs, sweep] : givers) {
        for (const Holding& slot : sweep->open) {
            pool.release(slot);
            calendar.release(slot);
            ++closing[slot.job];
            auto grant = pool.place(job.claimant).grant;
            if (!grant || pool.over_cap(job.claimant, *grant))
                continue;
            Holding holding = holding_of(job, std::move(*grant));
            if (calendar.objection(holding))
                continue;
            if (!has_promise(job) && hinders_promise(holding))
                return false;
            for (const auto& [place, giver] : givers)
                if (int& most = plan_.slots.at(giver->rest.job).most; closing[giver->rest.job] > 0)
                    most = std::min(most, static_cast<int>(giver->open.size()) -
                                              closing[giver->rest.job]);
            plan_.asker = job.turn.job;
            hold(holding);
            return true;
        }
    }
    return false;
}

/// The slots that a user's sweep closes for another job are not for that user's own. Holds them.
std::vector<Holding> Pass::withhold_slots(const Contender& job) {
    std::vector<Holding> withheld;
    for (const RunningSweep& sweep : situation_.sweeps)
        if (before_.asker && before_.asker != job.turn.job && sweep.rest.uid == job.claimant.uid)
            for (const auto& [number, slot] : sweep.closed)
                if (pool_.has_room(*slot.grant))
                    hold(withheld.emplace_back(slot));
    return withheld;
}

/// Of the waiting jobs that could take what is free now, or that it is being kept for.
Pass::Rank Pass::best_rival() {
    Rank best{tier::scavenging, {}, 0, {}};
    if (const auto holder = before_.promise ? find_again(before_.promise->job) : std::nullopt)
        best = rank(holder->claimant.uid, holder->turn);
    for (auto& [uid, user] : users_)
        if (const auto* next = user.cursor.peek();
            next && fits(pool_, {uid, user.limits, *next->second->demand}))
            best = std::min(best, rank(uid, next->first));
    return best;
}

/// With a rank, only while the sweep comes before that.
void Pass::reopen_slots(std::optional<Rank> before) {
    for (const RunningSweep& sweep : situation_.sweeps) {
        Plan::Slots& planned = plan_.slots.at(sweep.rest.job);
        const UserLimits* limits = situation_.limits_of(sweep.rest.uid);
        const Demand demand{.resources = {}, .partition = sweep.rest.grant->partition};
        const auto open = [&] { return std::ssize(sweep.open) + std::ssize(planned.reopened); };
        for (const auto& [number, slot] : sweep.closed) {
            if (!limits || !situation_.blocked_by.empty() || open() >= sweep.wanted ||
                planned.most < open() || (before && rank(sweep) >= *before))
                break;
            if (!pool_.has_room(*slot.grant) || std::ranges::count(planned.reopened, number) > 0 ||
                pool_.over_cap({slot.uid, *limits, demand}, *slot.grant, true) ||
                calendar_.objection(slot) || hinders_promise(slot))
                continue;
            if (outlasts_promise(slot))
                promised_->then.hold(slot);
            hold(slot);
            if (!preemption_.admit({slot, nullptr, situation_.now}))
                continue;
            planned.reopened.push_back(number);
            ++planned.most;
        }
    }
}

} // namespace corral
