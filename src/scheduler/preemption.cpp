#include "scheduler/preemption.h"

#include <algorithm>

namespace corral {
namespace {

using Kind = Plan::Order::Kind;

bool can_freeze(const Holding& job) {
    return job.yielding && !job.is_ending;
}

/// Only a scavenger is ended for good.
bool can_evict(const Holding& job) {
    return job.scavenges() || job.can_requeue;
}

} // namespace

Preemption::Preemption(const Situation& situation, const Pool& pool, Plan& plan)
    : situation_(situation), pool_(pool), plan_(plan) {
    if (std::ranges::any_of(situation.running, [](const Holding& job) {
            return job.grant->precedence != Precedence::Ordinary || job.is_frozen();
        }))
        enlist();
}

void Preemption::enlist() {
    if (std::exchange(is_needed_, true))
        return;
    for (const auto* jobs : {&situation_.running, &std::as_const(unlisted_)})
        for (const Holding& job : *jobs)
            members_.push_back({job});
}

Preemption::Members Preemption::yielding_to(const std::set<Id>& yielders) {
    Members all;
    for (Member& each : members_)
        if (each.job.scavenges() || (!each.waits && yielders.contains(each.job.job)))
            all.push_back(&each);
    return all;
}

/// Later is when all that has been ordered is done.
int64_t Preemption::held(const Holding& job, std::string_view of, When when) const {
    if (when == When::Later && job.is_ending)
        return 0;
    const int64_t granted = pool_.amount_held(job, of);
    if (of != kind::memory || !job.is_frozen())
        return granted;
    const Yielding& state = *job.yielding;
    const auto kept = when == When::Later && state.parking ? state.goal : state.resident;
    return kept ? std::min(kept->count(), std::max(granted, state.had.count())) : granted;
}

int64_t Preemption::left(std::string_view of, When when) const {
    int64_t left = amount_of(pool_.total(), of);
    for (const Member& each : members_)
        left -= held(each.job, of, when);
    return left;
}

Usec Preemption::grace_of(const Holding& job) const {
    return situation_.config.partition_of(job.grant->partition).grace;
}

Usec Preemption::longest_grace() const {
    Usec longest{};
    for (const Member& each : members_)
        if (each.job.scavenges())
            longest = std::max(longest, grace_of(each.job));
    return longest;
}

/// Those that lose the least work, scavengers first, and none that is not needed.
Preemption::Members
Preemption::cheapest(Members candidates, int64_t shortage,
                     const std::function<int64_t(const Holding&)>& frees) const {
    std::erase_if(candidates, [&](const Member* each) { return frees(each->job) == 0; });
    std::ranges::stable_sort(candidates, {}, [this](const Member* each) {
        const Holding& job = each->job;
        return std::tuple(!job.is_ending, job.grant->precedence,
                          to_seconds(job.elapsed) * pool_.share_of(job));
    });
    Members chosen;
    for (auto next = candidates.begin(); next != candidates.end() && shortage > 0; ++next)
        shortage -= frees(chosen.emplace_back(*next)->job);
    for (size_t place = chosen.size(); place-- > 0;) {
        if (const int64_t freed = frees(chosen[place]->job); shortage + freed <= 0) {
            shortage += freed;
            chosen.erase(chosen.begin() + static_cast<ptrdiff_t>(place));
        }
    }
    return chosen;
}

/// Those of the others' GPUs that the job can do without.
std::vector<Gpu> Preemption::spare_gpus(const Pool& pool, const Claimant& job,
                                        Members others) const {
    const Resources& asked = job.demand.resources;
    if (asked.gpus.value_or(0) == 0)
        return {};
    std::vector<Gpu> spared;
    if (asked.gpu_memory) {
        GpuBook with_others = pool.gpus();
        for (const Member* each : others)
            with_others.hold(*each->job.grant);
        if (const auto beside = with_others.choose({asked, job.demand.reservation}))
            std::ranges::copy_if(situation_.hardware.gpus, std::back_inserter(spared),
                                 [&](const Gpu& gpu) { return !meet({gpu}, *beside); });
        return spared;
    }
    // Of those who share a card, the one that would lose the most stands for all.
    std::ranges::stable_sort(others, std::greater(), [](const Member* each) {
        return std::pair(!each->job.is_ending, each->job.elapsed);
    });
    const std::vector<Gpu> suitable = pool.gpus().free(asked.gpu_type);
    std::vector<Gpu> unheld = suitable;
    std::map<const Holding*, int64_t> cards;
    for (const Member* each : others)
        for (const Gpu& gpu : each->job.grant->gpus)
            cards[&each->job] += static_cast<int64_t>(std::erase(unheld, gpu));
    const Members evicted = cheapest(others, *asked.gpus - std::ssize(unheld),
                                     [&](const Holding& each) { return cards[&each]; });
    for (const Member* each : others)
        std::ranges::copy(each->job.grant->gpus, std::back_inserter(spared));
    for (const Member* each : evicted)
        for (const Gpu& gpu : each->job.grant->gpus)
            std::erase(spared, gpu);
    return spared;
}

GpuBook Preemption::gpus_held(When when, const Holding* apart) const {
    GpuBook book(situation_.hardware.gpus, situation_.hardware.gpu_outsiders);
    for (const Member& each : members_)
        if (&each.job != apart && (when == When::Now || !each.job.is_ending))
            book.hold(*each.job.grant);
    return book;
}

/// From a card that is shared, only as many go as must: those that have run the shortest.
void Preemption::free_gpus(const Holding& newcomer, Members others, const Need& need) {
    std::ranges::stable_sort(others, {}, [](const Member* each) {
        return std::pair(each->job.grant->precedence, each->job.elapsed);
    });
    for (Member* each : others) {
        Grant contested = *newcomer.grant;
        std::erase_if(contested.gpus,
                      [&](const Gpu& gpu) { return !meet({gpu}, each->job.grant->gpus); });
        if (!contested.gpus.empty() && !gpus_held(When::Later, &newcomer).has_room(contested))
            evict(*each, need);
    }
}

Grant Preemption::place(const Pool& pool, const Claimant& job, Grant anywhere,
                        const std::set<Id>& yielders) {
    if (!yielders.empty())
        enlist();
    Members others = yielding_to(yielders);
    if (others.empty())
        return anywhere;
    Pool::Avoided avoided{{}, spare_gpus(pool, job, others)};
    // It takes the CPUs of those first that have to go anyway.
    if (!anywhere.gpu_memory && !anywhere.gpus.empty())
        std::erase_if(others, [&](const Member* each) {
            return std::ranges::any_of(each->job.grant->gpus, [&](const Gpu& gpu) {
                return std::ranges::count(avoided.gpus, gpu) == 0;
            });
        });

    // The narrowest are frozen first, since a frozen job leaves all its CPUs idle.
    std::ranges::stable_sort(others, {}, [](const Member* each) {
        const Holding& other = each->job;
        return std::tuple(!other.is_frozen(), !can_freeze(other), other.grant->precedence,
                          other.grant->held.count(), other.elapsed);
    });
    // For each, the CPUs of it and of all behind it.
    std::vector<CpuSet> spared(others.size() + 1);
    for (size_t place = others.size(); place-- > 0;)
        spared[place] = spared[place + 1] | others[place]->job.grant->held;
    for (CpuSet& cpus : spared) {
        avoided.cpus = std::move(cpus);
        if ((pool.free_cpus() - avoided.cpus).count() < anywhere.held.count())
            continue;
        if (auto grant = pool.place(job, avoided).grant;
            grant && grant->charged_cpus <= anywhere.charged_cpus)
            return std::move(*grant);
    }
    return anywhere;
}

bool Preemption::is_clear(const Holding& job) const {
    if (!is_needed_)
        return true;
    const auto is_in_the_way = [&](const Member& each) {
        return each.job.grant->held.meets(job.grant->held) && !each.job.yielding;
    };
    const auto is_short = [&](const Amount& all) {
        const bool is_listed = all.kind == kind::cpus || all.kind == kind::gpus;
        const int64_t needed = is_listed ? 0 : pool_.amount_held(job, all.kind);
        return needed > 0 && needed > left(all.kind, When::Now);
    };
    return std::ranges::none_of(members_, is_in_the_way) &&
           (job.grant->gpus.empty() || gpus_held(When::Now).has_room(*job.grant)) &&
           std::ranges::none_of(pool_.total(), is_short);
}

/// Parking may have taken up to half of its grace.
void Preemption::evict(Member& victim, const Need& need) {
    if (std::exchange(victim.job.is_ending, true))
        return;
    const Usec grace = grace_of(victim.job);
    std::erase_if(plan_.orders,
                  [&](const Plan::Order& each) { return each.job == victim.job.job; });
    plan_.orders.push_back({Kind::Evict, victim.job.job, need.cause,
                            std::max(grace - (situation_.now - need.since), grace / 2)});
}

void Preemption::evict_for(std::string_view of, const Members& candidates, const Need& need) {
    const auto frees = [&](const Holding& job) {
        return can_evict(job) ? held(job, of, When::Later) : 0;
    };
    if (const int64_t shortage = -left(of, When::Later); shortage > 0)
        for (Member* victim : cheapest(candidates, shortage, frees))
            evict(*victim, need);
}

Usec Preemption::time_to_park(const Holding& job, const Need& need) const {
    return grace_of(job) / 2 - (situation_.now - need.since);
}

/// True if it remains to be seen how much they free.
bool Preemption::park_some(Members candidates, const Need& need, const CpuSet& taken) {
    std::erase_if(candidates, [](const Member* each) { return !can_freeze(each->job); });
    bool is_under_way = false;
    // There is too little swap then, so it saves time to ask all the others at once.
    bool one_has_failed = false;
    for (const Member* each : candidates) {
        const Yielding& state = *each->job.yielding;
        is_under_way = is_under_way || state.parking;
        one_has_failed = one_has_failed || (!state.parking && !state.could_keep_less());
    }
    std::ranges::stable_sort(candidates, {}, [&](const Member* each) {
        const Holding& job = each->job;
        return std::pair(!job.is_frozen() && !job.grant->held.meets(taken),
                         -held(job, kind::memory, When::Later));
    });
    int64_t shortage = -left(kind::memory, When::Later);
    for (Member* each : candidates) {
        Yielding& state = *each->job.yielding;
        const int64_t has = held(each->job, kind::memory, When::Later);
        if (shortage <= 0 || has == 0 || !state.could_keep_less() ||
            time_to_park(each->job, need) <= 0us || !situation_.hardware.limits_memory)
            continue;
        state.goal = Bytes(std::max<int64_t>(has - shortage, 0));
        state.frozen = state.parking = is_under_way = true;
        shortage -= one_has_failed ? 0 : has - state.goal->count();
        plan_.orders.push_back(
            {Kind::Park, each->job.job, need.cause, time_to_park(each->job, need), *state.goal});
    }
    return is_under_way;
}

void Preemption::free_memory(const Need& need, const CpuSet& taken) {
    // One that began to park for a later job has more time than this one can wait.
    for (Member* each : yielding_to(need.yielders)) {
        if (!each->job.yielding || !each->job.yielding->parking)
            continue;
        if (const Usec time = time_to_park(each->job, need); time > 0us)
            plan_.pass_by(situation_.now + time);
        else
            each->job.yielding->parking = false;
    }
    for (const Precedence level : {Precedence::Scavenger, Precedence::Ordinary}) {
        if (left(kind::memory, When::Later) >= 0)
            return;
        Members candidates = yielding_to(need.yielders);
        std::erase_if(candidates,
                      [&](const Member* each) { return each->job.grant->precedence != level; });
        if (park_some(candidates, need, taken))
            return;
        evict_for(kind::memory, candidates, need);
    }
}

bool Preemption::admit(const Plan::Newcomer& job) {
    const Holding& newcomer = job.running;
    if (newcomer.grant->precedence != Precedence::Ordinary)
        enlist();
    if (!is_needed_)
        return unlisted_.push_back(newcomer), true;
    const bool can_start = newcomer.scavenges() || is_clear(newcomer);
    members_.push_back({newcomer, !can_start});
    if (can_start)
        return true;
    const Need need{"for " + situation_.title_of(newcomer.job), job.since, job.yielders};
    const Members others = yielding_to(job.yielders);
    for (Member* each : others)
        if (!each->job.yielding && each->job.grant->held.meets(newcomer.grant->held))
            evict(*each, need);
    if (!newcomer.grant->gpus.empty())
        free_gpus(members_.back().job, others, need);
    for (const Amount& each : newcomer.grant->counted)
        if (pool_.amount_held(newcomer, each.kind) > 0)
            evict_for(each.kind, others, need);
    if (pool_.amount_held(newcomer, kind::memory) > 0)
        free_memory(need, newcomer.grant->held);
    return false;
}

/// Scavengers have the node until the planned drain, and must be gone by then.
void Preemption::clear_for_drain() {
    const auto drain = std::ranges::find_if(situation_.reservations, &Reservation::is_drain);
    const std::set<Id> none;
    for (Member* each : drain == situation_.reservations.end() ? Members() : yielding_to(none)) {
        const Usec due = drain->start - grace_of(each->job);
        if (each->job.end && each->job.end <= drain->start)
            continue;
        if (due <= situation_.now)
            evict(*each, {"for the planned drain", due, none});
        else
            plan_.pass_by(due);
    }
}

void Preemption::freeze_and_thaw() {
    Members all(members_.size());
    std::ranges::transform(members_, all.begin(), [](Member& each) { return &each; });
    std::ranges::stable_sort(all, std::greater(), [](const Member* each) {
        return std::pair(each->job.grant->precedence, each->job.elapsed);
    });
    // By the jobs of a higher precedence than the one in hand, and by those of the same.
    CpuSet taken;
    CpuSet claimed;
    CpuSet taken_by_peers;
    CpuSet claimed_by_peers;
    Precedence level = Precedence::Urgent;
    int64_t spare = left(kind::memory, When::Now);
    for (const Member* each : all) {
        const Holding& job = each->job;
        if (std::exchange(level, job.grant->precedence) != job.grant->precedence) {
            taken = taken_by_peers;
            claimed = claimed_by_peers;
        }
        claimed_by_peers = claimed_by_peers | job.grant->held;
        if (!each->waits)
            taken_by_peers = taken_by_peers | job.grant->held;
        if (each->waits || !can_freeze(job))
            continue;
        const int64_t lacking = job.yielding->goal
                                    ? std::min(std::max(pool_.amount_held(job, kind::memory),
                                                        job.yielding->had.count()),
                                               amount_of(pool_.total(), kind::memory)) -
                                          held(job, kind::memory, When::Now)
                                    : 0;
        if (!job.is_frozen() && job.grant->held.meets(taken)) {
            plan_.orders.push_back({Kind::Freeze, job.job});
        } else if (job.is_frozen() && !job.grant->held.meets(claimed) &&
                   (!job.yielding->goal || lacking <= spare) && situation_.blocked_by.empty()) {
            spare -= lacking;
            plan_.orders.push_back({Kind::GoOn, job.job});
        }
    }
}

void Preemption::finish() {
    if (!is_needed_)
        return;
    // Jobs without a memory limit may have grown.
    if (const std::set<Id> none; plan_.newcomers.empty())
        free_memory({"since the node was short of memory", situation_.now, none}, {});
    clear_for_drain();
    freeze_and_thaw();
}

} // namespace corral
