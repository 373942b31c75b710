// The part of Deeds that carries an update out.
#include "jobs/deeds.h"

namespace corral::jobs {

bool Deeds::update(const Order& order, const Entry* entry, const Id& id, const Target* named) {
    const Control& control = order.control;
    const Changes& changes = control.changes;
    const bool is_job = entry && (!id.is_step() || id.is_leader());
    const bool has_keeper = !entry || may_have_keeper(entry->stage());
    const bool is_waiting = is_job && will_wait(entry->stage());
    if (named && is_job)
        require_shareable(order, false);
    if (named &&
        ((needs_waiting_job(changes) && !is_waiting) || (!is_job && !changes.amendments.empty())))
        return false;
    if (is_job && entry->stage() == life::Stage::Closing)
        return false;
    if (is_waiting)
        update_waiting(order, *entry, named || order.is_for_part);
    else if (is_job)
        update_started(control, *entry, named || order.is_for_part);
    if ((has_keeper || !is_job) && (entry == nullptr || entry->run || !is_waiting) &&
        (changes.name || changes.time_limit || !changes.amendments.empty()))
        send(control, entry, id, named);
    else if (named && entry)
        note(control, *entry);
    return true;
}

/// An element that is reached through its array goes on sharing that one's description.
void Deeds::amend(const Control& control, const Entry& entry, bool alone) {
    const Amendments& amendments = control.changes.amendments;
    if (amendments.empty())
        return;
    if (amendments.name_places() && control.by != entry.uid && control.by != 0)
        fail(ErrorKind::AccessDenied, "only its owner may change where {} reads, writes or mails",
             entry.id.title());
    if (entry.is_element() && alone)
        queue_.require_room_on_disk(entry.uid);
    queue_.change(entry.id, [&](Entry& changed) {
        changed.requeue = amendments.requeue ? amendments.requeue : changed.requeue;
        changed.mails = changed.mails || amendments.mail_type;
        if (changed.description.empty() && !(alone && changed.is_element()))
            return;
        Record rest = changed.described(*queue_.find(changed.origin()));
        amendments.apply(rest);
        changed.describe(std::move(rest));
    });
}

void Deeds::update_waiting(const Order& order, const Entry& entry, bool alone) {
    const Changes& changes = order.control.changes;
    const Demand demand = changed_demand(*entry.demand, changes, order.control.lifts_time);
    queue_.spend(Queue::effort_of_job);
    if (entry.stage() == life::Stage::Joined &&
        (changes_resources(changes) || changes.amendments.need_waiting_job()))
        fail(ErrorKind::Busy, ErrorCode::NotPending,
             "a step has joined {}, so it cannot be changed in that way", entry.id.title());
    if (changes_resources(changes)) {
        if (demand.resources.sweep)
            fail_invalid("a sweep's resources cannot be changed; cancel it, and start it again");
        validate_resources(demand.resources);
        if (const UserLimits* limits = node_.limits_of(entry.uid))
            Pool(node_.hardware(), node_.config().reserved_cpus)
                .smallest_grant({entry.uid, *limits, demand});
    }
    if (changes.dependency) {
        if (queue_.would_loop(entry.origin(), order.dependency) ||
            (entry.is_element() && queue_.would_loop(entry.id, order.dependency)))
            fail_invalid("with that dependency, {} would wait for itself", entry.id.title());
        queue_.require_room_for_terms(entry.uid, std::ssize(order.dependency.terms) -
                                                     std::ssize(entry.dependency.terms));
    }
    amend(order.control, entry, alone);
    if (changes.dependency)
        queue_.set_dependency(entry.id, order.dependency);
    queue_.change(entry.id, [&](Entry& changed) {
        if (changes.time_limit || changes_resources(changes))
            changed.demand = queue_.share(demand);
        changed.name = changes.name.value_or(changed.name);
        changed.begin = changes.begin.value_or(changed.begin);
        changed.nice = changes.nice.value_or(changed.nice);
        changed.deadline = changes.deadline.value_or(changed.deadline);
        changed.least_time = changes.least_time.value_or(changed.least_time);
        if (const auto most = changes.array_most_at_once; most && changed.array)
            changed.array->most_at_once = most > 0 ? most : std::nullopt;
    });
}

/// Its resources are settled, so it takes only a name, a time limit and amendments.
void Deeds::update_started(const Control& control, const Entry& entry, bool alone) {
    Changes changes;
    changes.time_limit = control.changes.time_limit;
    const Demand demand = changed_demand(*entry.demand, changes, control.lifts_time);
    if (changes.time_limit && control.by == entry.uid && !control.as_admin)
        if (const auto reserved = dispatcher_.delayed_by(entry, demand.time_limit))
            fail(ErrorKind::AccessDenied,
                 "with that time limit, {} would delay {}, which has a reservation (only an "
                 "administrator may do that)",
                 entry.id.title(), reserved->title());
    amend(control, entry, alone);
    queue_.change(entry.id, [&](Entry& changed) {
        changed.name = control.changes.name.value_or(changed.name);
        changed.demand = queue_.share(demand);
        if (changed.run && changes.time_limit)
            changed.run->time_limit = demand.time_limit;
    });
}

} // namespace corral::jobs
