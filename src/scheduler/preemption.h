// Has running jobs make way for others, each by the cheapest means, and lets them go on afterwards.
//
// For CPUs, a job is frozen. For memory it is parked: frozen, and written to swap. If that frees
// too little, and for anything else, it is evicted. Every pass works that out anew from what the
// jobs hold, so an order that is lost with a daemon is simply given again.
#pragma once

#include "scheduler/scheduler.h"

#include <deque>

namespace corral {

class Preemption {
public:
    /// `pool` is asked only for the size of the node and of jobs.
    Preemption(const Situation& situation, const Pool& pool, Plan& plan);

    /// Where the job disturbs least. It must fit in `pool`, which holds none of the jobs that may
    /// make way for it: the scavengers, and `yielders`.
    Grant place(const Pool& pool, const Claimant& job, Grant anywhere,
                const std::set<Id>& yielders = {});
    /// Whether it can start at once, since others need only be frozen.
    bool is_clear(const Holding& job) const;
    /// The longest that a job may have to wait for others to make way.
    Usec longest_grace() const;
    /// Gives the orders that it needs, and counts it from then on. True if it can start.
    bool admit(const Plan::Newcomer& job);
    /// After the last of those.
    void finish();

private:
    struct Member {
        Holding job;
        /// It is a newcomer, and cannot start yet.
        bool waits = false;
    };
    using Members = std::vector<Member*>;
    enum class When { Now, Later };
    /// Whom orders are for.
    struct Need {
        std::string cause;
        Usec since;
        const std::set<Id>& yielders;
    };

    void enlist();
    Members yielding_to(const std::set<Id>& yielders);
    int64_t held(const Holding& job, std::string_view of, When when) const;
    int64_t left(std::string_view of, When when) const;
    Usec grace_of(const Holding& job) const;
    Members cheapest(Members candidates, int64_t shortage,
                     const std::function<int64_t(const Holding&)>& frees) const;
    std::vector<Gpu> spare_gpus(const Pool& pool, const Claimant& job, Members others) const;
    GpuBook gpus_held(When when, const Holding* apart = nullptr) const;
    void free_gpus(const Holding& newcomer, Members others, const Need& need);
    void evict(Member& victim, const Need& need);
    void evict_for(std::string_view of, const Members& candidates, const Need& need);
    Usec time_to_park(const Holding& job, const Need& need) const;
    bool park_some(Members candidates, const Need& need, const CpuSet& taken);
    void free_memory(const Need& need, const CpuSet& taken);
    void clear_for_drain();
    void freeze_and_thaw();

    const Situation& situation_;
    const Pool& pool_;
    Plan& plan_;
    /// Without a job that can make way, or has, there is nothing to do, and no member.
    bool is_needed_ = false;
    std::deque<Member> members_;
    std::vector<Holding> unlisted_;
};

} // namespace corral
