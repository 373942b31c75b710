// The part of Pass that raises the memory limits which grow. A job never waits for memory that a
// running job has: if it is at its limit and can have no more, it leaves.
#include "job/memory_need.h"
#include "scheduler/pass.h"

#include <algorithm>

namespace corral {
namespace {

bool wants_more(const Holding& job) {
    return job.grant->memory_grows() && !job.is_ending && !job.is_frozen() &&
           is_near_limit(job.memory_in_use, *job.grant->memory);
}

/// What the pool counts for it already.
Bytes counted_for(const Holding& job) {
    return std::max(*job.grant->memory, job.memory_in_use);
}

/// So many sixteenths more than it has.
Bytes raised(const Holding& job, int sixteenths) {
    return round_memory_up(Bytes(counted_for(job).count() / 16 * (16 + sixteenths)));
}

} // namespace

Holding Pass::more_memory(const Holding& job, Bytes limit) const {
    Grant more;
    more.memory = limit - counted_for(job);
    more.partition = job.grant->partition;
    more.reservation = job.grant->reservation;
    more.precedence = std::min(job.grant->precedence, Precedence::Ordinary);
    return {.uid = job.uid,
            .grant = std::make_shared<Grant>(std::move(more)),
            .end = job.end,
            .job = job.job,
            .is_slot = true,
            .yielding = {},
            .can_requeue = false};
}

/// A promise without a start has none to protect, and may be waiting for this very job.
bool Pass::may_have(const Claimant& owner, const Holding& more, const Pool& pool) {
    return more.grant->memory > Bytes(0) && pool.has_room(*more.grant) &&
           !pool.over_cap(owner, *more.grant, true) &&
           (more.scavenges() || !(calendar_.objection(more) ||
                                  (promised_ && plan_.promise->start && hinders_promise(more))));
}

/// True if it grows, or will once scavengers have made way.
bool Pass::try_growing(const Claimant& owner, const Holding& job) {
    for (const int sixteenths : {8, 4, 1}) {
        const Bytes limit = std::min(raised(job, sixteenths), pool_.most_memory(owner));
        const Holding more = more_memory(job, limit);
        if (!may_have(owner, more, job.scavenges() ? leftovers() : pool_))
            continue;
        if (!more.scavenges() && outlasts_promise(more))
            promised_->then.hold(more);
        hold(more);
        if (more.scavenges() || preemption_.admit({more, nullptr, situation_.now}))
            plan_.resizes.push_back({Plan::Resize::Kind::Grow, job.job, limit});
        return true;
    }
    return false;
}

/// Those that would lose the most grow first, and leave last.
void Pass::grow_limits(bool of_scavengers) {
    std::vector<const Holding*> short_of_memory;
    for (const Holding& job : situation_.running)
        if (job.scavenges() == of_scavengers && wants_more(job) && situation_.blocked_by.empty())
            short_of_memory.push_back(&job);
    std::ranges::stable_sort(short_of_memory, {}, [](const Holding* job) {
        return std::pair(job->can_requeue, -job->elapsed);
    });
    const auto as_owner = [this](const Holding& job, auto&& act) {
        const UserLimits* limits = situation_.limits_of(job.uid);
        const Demand demand{.resources = {}, .partition = job.grant->partition};
        act(Claimant{job.uid, limits ? *limits : situation_.config.limits, demand});
    };
    std::vector<const Holding*> stuck;
    for (const Holding* job : short_of_memory)
        as_owner(*job, [&](const Claimant& owner) {
            if (!try_growing(owner, *job) && job->memory_in_use >= job->grant->memory)
                stuck.insert(stuck.begin(), job);
        });
    if (stuck.empty())
        return;

    Pool soon = of_scavengers ? leftovers() : pool_;
    for (const Holding& job : situation_.running)
        if (job.is_ending && (of_scavengers || !job.scavenges()))
            soon.release(job);
    for (const Holding* job : stuck)
        as_owner(*job, [&](const Claimant& owner) {
            const Bytes most = pool_.most_memory(owner);
            if (const Holding more = more_memory(*job, std::min(raised(*job, 1), most));
                may_have(owner, more, soon))
                return soon.hold(more);
            soon.release(*job);
            const bool has_all = job->grant->memory >= most;
            plan_.resizes.push_back(
                {job->can_requeue && !has_all ? Plan::Resize::Kind::Requeue
                                              : Plan::Resize::Kind::End,
                 job->job, std::min(raised(*job, 16), most),
                 has_all ? "that is the most that it may have" : "the node had no more to spare"});
        });
}

} // namespace corral
