// The part of Deeds that carries an update out.
#include "jobs/deeds.h"
#include "jobs/labels.h"
#include "scheduler/calendar.h"

namespace corral::jobs {

bool Deeds::update(const Order& order, const Entry* entry, const Id& id, const Target* named) {
    const Control& control = order.control;
    const Changes& changes = control.changes;
    const bool is_job = entry && (!id.is_step() || id.is_leader());
    const bool has_keeper = !entry || may_have_keeper(entry->stage());
    const bool is_waiting = is_job && will_wait(entry->stage());
    const bool throttles = named && changes.array_most_at_once;
    if (named && is_job && !entry->demand->resources.sweep)
        require_shareable(order, false);
    if (throttles && is_job && !is_launched(entry->stage()))
        fail(ErrorKind::Busy, ErrorCode::Pending, "a sweep can be throttled only once it runs");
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
        (changes.name || changes.time_limit || throttles || !changes.amendments.empty()))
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

/// Throws unless the job could run so.
Demand Deeds::updated_demand(const Control& control, const Entry& entry) {
    const Changes& changes = control.changes;
    const Labels& named = changes.amendments.labels;
    Demand demand = changed_demand(*entry.demand, changes, control.lifts_time);
    const bool moves = named.partition || named.qos || named.reservation || named.licenses;
    if (!changes_resources(changes) && !moves)
        return demand;
    if (entry.first_of_all && !control.as_admin && control.by != 0)
        fail(ErrorKind::AccessDenied,
             "an administrator has put {} first, and only one may change what it asks for",
             entry.id.title());
    if (changes_resources(changes) && demand.resources.sweep)
        fail_invalid("a sweep's resources cannot be changed; cancel it, and start it again");
    validate_resources(demand.resources);
    if (moves) {
        Record described = entry.described(queue_.origin_of(entry));
        changes.amendments.apply(described);
        take_labels(demand, described.labels, node_.config());
    }
    const Reservations& all = dispatcher_.reservations();
    const Reservation* reservation = named.reservation
                                         ? all.find(*named.reservation)
                                         : find_reservation(all.all(), demand.reservation);
    const UserLimits* limits = node_.limits_of(entry.uid);
    if (!limits && named.reservation)
        fail(ErrorKind::Busy, "the lookup of uid {} has failed; try again later", entry.uid);
    if (limits)
        take_reservation(
            demand, reservation, entry.uid,
            Pool(node_.hardware(), node_.config()).smallest_grant({entry.uid, *limits, demand}),
            node_);
    return demand;
}

/// An owner can neither undo nor better what an administrator has done.
void Deeds::favour(const Control& control, Entry& entry) const {
    const Changes& changes = control.changes;
    if ((!changes.first && !changes.preempt) || (entry.first_of_all && !control.as_admin))
        return;
    if (changes.first == false && !changes.preempt)
        return entry.drop_favours();
    entry.put_first = lives_.now.wall;
    entry.first_of_all = control.as_admin;
    entry.preempts = entry.preempts || changes.preempt;
}

void Deeds::update_waiting(const Order& order, const Entry& entry, bool alone) {
    const Changes& changes = order.control.changes;
    queue_.spend(Queue::effort_of_job);
    if (entry.stage() == life::Stage::Joined &&
        (changes_resources(changes) || changes.amendments.need_waiting_job()))
        fail(ErrorKind::Busy, ErrorCode::NotPending,
             "a step has joined {}, so it cannot be changed in that way", entry.id.title());
    const Demand demand = updated_demand(order.control, entry);
    if (changes.preempt && !order.control.as_admin)
        fail(ErrorKind::AccessDenied, "only an administrator may have jobs make way for another");
    if (changes.preempt &&
        (entry.array || node_.config().partition_of(demand.partition).preemptible))
        fail_invalid("jobs make way for one job or element, and not for an array or a scavenger");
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
        if (changes.time_limit || changes_resources(changes) ||
            changes.amendments.need_waiting_job())
            changed.demand = queue_.share(demand);
        favour(order.control, changed);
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
        if (const std::string other = dispatcher_.delayed_by(entry, demand.time_limit);
            !other.empty())
            fail(ErrorKind::AccessDenied,
                 "with that time limit, {} would delay {} (only an administrator may do that)",
                 entry.id.title(), other);
    amend(control, entry, alone);
    queue_.change(entry.id, [&](Entry& changed) {
        changed.name = control.changes.name.value_or(changed.name);
        changed.demand = queue_.share(demand);
        if (changed.run && changes.time_limit)
            changed.run->time_limit = demand.time_limit;
    });
}

} // namespace corral::jobs
