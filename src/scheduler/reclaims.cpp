// The part of Pass that takes idle GPUs back for a job that waits.
#include "scheduler/pass.h"

#include <algorithm>

namespace corral {
namespace {

void each_of(const std::vector<Holding>& running, const Id& job, auto&& visit) {
    for (const Holding& each : running)
        if (each.job == job)
            visit(each);
}

} // namespace

bool Pass::may_reclaim(const Contender& job) const {
    return !idle_.empty() && job.demand->resources.gpus > 0 && situation_.blocked_by.empty();
}

/// True if it orders any job out. It does only if that one would then start, and lacks GPUs.
bool Pass::reclaim_for(const Contender& job) {
    if (!after_reclaims_) {
        after_reclaims_ = pool_;
        for (const Holding& each : running_)
            if (each.is_ending)
                after_reclaims_->release(each);
    }
    Pool& pool = *after_reclaims_;
    const auto release = [&](const Holding& each) { pool.release(each); };
    const auto keep = [&](const Holding& each) { pool.hold(each); };
    std::vector<Id> victims;
    if (!pool.gpus().choose({job.demand->resources, job.demand->reservation}))
        for (auto next = idle_.begin(); next != idle_.end() && !fits(pool, job.claimant); ++next)
            each_of(running_, victims.emplace_back(*next), release);
    for (size_t place = victims.size(); fits(pool, job.claimant) && place-- > 0;) {
        each_of(running_, victims[place], keep);
        if (fits(pool, job.claimant))
            victims.erase(victims.begin() + static_cast<ptrdiff_t>(place));
        else
            each_of(running_, victims[place], release);
    }

    std::optional<Holding> then;
    if (fits(pool, job.claimant))
        then = holding_of(job, *pool.place(job.claimant).grant);
    if (Calendar calendar = calendar_for(job); then) {
        for (const Holding& each : running_)
            if (each.is_ending || std::ranges::count(victims, each.job) > 0)
                calendar.release(each);
        if (calendar.objection(*then) || (!has_promise(job) && hinders_promise(*then)))
            then.reset();
    }
    for (const Id& victim : victims) {
        if (then) {
            plan_.reclaims.push_back({victim, job.turn.job});
            std::erase(idle_, victim);
        } else {
            each_of(running_, victim, keep);
        }
    }
    if (then)
        pool.hold(*then);
    return then && !victims.empty();
}

} // namespace corral
