// What each command does to one job, or to the elements of an array that have no job yet.
#pragma once

#include "jobs/dispatcher.h"

namespace corral::jobs {

struct Order {
    Control control;
    /// That of its changes.
    Dependency dependency;
    /// The present target names only some of an array's elements.
    bool is_for_part = false;

    /// Only the first refusal of a target is kept.
    void refuse(const Target& target, const Error& error);
    const Target* last_refused = nullptr;
};

/// Each deed is false if the job is in no state for it, and throws if it is not allowed.
class Deeds {
public:
    Deeds(Lives& lives, Dispatcher& dispatcher, NodeFacts& node)
        : lives_(lives), queue_(lives.queue), dispatcher_(dispatcher), node_(node) {}

    /// `id` is the job or a step of it. Only a keeper can know a job that has no entry. `named` is
    /// null for an element that was reached through its array.
    bool do_to(const Order& order, const Entry* entry, const Id& id, const Target* named);
    /// Without `part`, to the array as a whole.
    bool do_to_array(const Order& order, const Entry& array, const IndexSet* part);

    /// Puts the job or the array back in the queue, with the elements that never had a job.
    void revive(const Control& control, const Revival& revival);
    void revive_element(const Control& control, const PastRun& run);

    /// Throws if it changes what only a whole array has, and is not for one.
    static void require_shareable(const Order& order, bool for_whole_array);
    /// Says why no deed was done.
    [[noreturn]] static void fail_unfit(const Order& order, const Target& target,
                                        const Entry* entry);

private:
    bool cancel(const Control& control, const Entry& entry);
    bool hold(const Control& control, const Entry& entry);
    bool release(const Control& control, const Entry& entry);
    bool requeue(const Control& control, const Entry& entry);
    void hold_part(const Control& control, const Entry& array, const IndexSet& part);
    void release_part(const Control& control, const Entry& array, const IndexSet& part);
    void put_off(const Control& control, const Entry& entry);
    void put_back(const Control& control, Entry entry);
    void require_may_pause(const Control& control, const Entry& entry, const Id& id) const;
    void send(const Control& control, const Entry* entry, const Id& id, const Target* named);
    void note(const Control& control, const Entry& entry);

    // In updates.cpp.
    bool update(const Order& order, const Entry* entry, const Id& id, const Target* named);
    void update_waiting(const Order& order, const Entry& entry, bool alone);
    Demand updated_demand(const Control& control, const Entry& entry);
    void favour(const Control& control, Entry& entry) const;
    void update_started(const Control& control, const Entry& entry, bool alone);
    void amend(const Control& control, const Entry& entry, bool alone);

    Lives& lives_;
    Queue& queue_;
    Dispatcher& dispatcher_;
    NodeFacts& node_;
};

} // namespace corral::jobs
