#include "jobs/deeds.h"

#include "job/signal_names.h"

namespace corral::jobs {
namespace {

const char* past_tense(Verb verb) {
    constexpr const char* words[] = {"cancelled", "held",    "released",  "requeued", "requeued",
                                     "suspended", "resumed", "signalled", "updated"};
    return words[static_cast<size_t>(verb)];
}

void mark_held(Entry& entry, uid_t by) {
    entry.held = true;
    entry.held_by_admin = entry.held_by_admin || by != entry.uid;
}

[[noreturn]] void fail_held_by_admin(const Entry& entry) {
    fail(ErrorKind::AccessDenied, "an administrator has held {}, and only one may release it",
         entry.id.title());
}

bool is_ending(const Entry& entry) {
    return entry.stage() == life::Stage::Cancelled || entry.stage() == life::Stage::Closing;
}

/// An element that runs is held too, for when it is requeued.
bool takes_hold(const Entry& entry, bool is_named) {
    return will_wait(entry.stage()) || (!is_named && !is_ending(entry));
}

void require_requeuable(const Entry& entry) {
    if (entry.requeue == false)
        fail(ErrorKind::Unsupported, ErrorCode::NoRequeue, "{} was submitted with --no-requeue",
             entry.origin().title());
}

} // namespace

void Order::refuse(const Target& target, const Error& error) {
    if (std::exchange(last_refused, &target) != &target)
        control.refused->push_back({target, error.kind(), error.code(), error.what()});
}

void Deeds::require_shareable(const Order& order, bool for_whole_array) {
    if (!for_whole_array && order.control.changes.array_most_at_once)
        fail_invalid("only a whole array, or a sweep, can be throttled");
}

void Deeds::fail_unfit(const Order& order, const Target& target, const Entry* entry) {
    const Control& control = order.control;
    const bool pending = entry && entry->weight > 0;
    const ErrorCode code = pending ? ErrorCode::Pending : ErrorCode::NotPending;
    if (control.verb == Verb::Requeue || control.verb == Verb::RequeueHeld)
        fail(ErrorKind::Busy, code,
             "only a job of \"corral submit\" can be requeued, and only while it runs");
    if (control.verb == Verb::Hold || control.verb == Verb::Release || control.verb == Verb::Update)
        fail(ErrorKind::Busy, ErrorCode::NotPending,
             "{} does not wait in the queue, so it cannot be {}", target.title(),
             control.verb == Verb::Update ? "changed in that way" : past_tense(control.verb));
    fail(ErrorKind::Busy, pending ? code : ErrorCode::Ending, "{} is {}, so it cannot be {}",
         target.title(), pending ? "pending" : "completing",
         control.verb == Verb::Signal ? "sent " + signal_name(control.signal.number)
                                      : past_tense(control.verb));
}

bool Deeds::do_to(const Order& order, const Entry* entry, const Id& id, const Target* named) {
    const Control& control = order.control;
    const bool is_job = entry && (!id.is_step() || id.is_leader());
    const bool has_keeper = !entry || may_have_keeper(entry->stage());
    bool done = false;
    switch (control.verb) {
    case Verb::Cancel:
        // Without a row, there is nothing to tell its first step's end from any other.
        if (!is_job || (id.is_step() && !entry->stored()))
            return send(control, entry, id, named), true;
        // Which cuts short the grace of a preempted one.
        if (entry->stage() == life::Stage::Cancelled && entry->ending->cause.grace)
            return send(control, entry, id, nullptr), true;
        done = cancel(control, *entry);
        break;
    case Verb::Hold:
        done = is_job && takes_hold(*entry, named) && hold(control, *entry);
        break;
    case Verb::Release:
        done = is_job && takes_hold(*entry, named) && release(control, *entry);
        break;
    case Verb::Requeue:
    case Verb::RequeueHeld:
        return is_job && requeue(control, *entry);
    case Verb::Suspend:
    case Verb::Resume:
    case Verb::Signal:
        if (is_job && !has_keeper)
            return false;
        if (entry && control.verb != Verb::Signal)
            require_may_pause(control, *entry, id);
        return send(control, entry, id, named), true;
    case Verb::Update:
        return update(order, entry, id, named);
    }
    if (done && named)
        note(control, *entry);
    return done;
}

bool Deeds::do_to_array(const Order& order, const Entry& array, const IndexSet* part) {
    const Control& control = order.control;
    if (array.stage() != life::Stage::Waiting)
        return control.verb == Verb::Cancel;
    if (control.verb == Verb::Cancel) {
        queue_.drop(array.id, part ? *part : IndexSet(array.array->waiting),
                    {{State::Cancelled, {}}, control.by, lives_.now.wall});
        lives_.emit(Lives::news(News::Kind::Dropped, array));
    } else if (control.verb == Verb::Update) {
        update_waiting(order, array, false);
    } else if (control.verb == Verb::Hold) {
        part ? hold_part(control, array, *part) : static_cast<void>(hold(control, array));
    } else {
        release_part(control, array, part ? *part : IndexSet(array.array->waiting));
    }
    note(control, array);
    return true;
}

void Deeds::note(const Control& control, const Entry& entry) {
    lives_.note(entry, past_tense(control.verb), control.by);
}

bool Deeds::cancel(const Control& control, const Entry& entry) {
    lives_.end(entry, life::Event::Cancel, {{State::Cancelled, {}}, control.by, lives_.now.wall});
    return true;
}

bool Deeds::hold(const Control& control, const Entry& entry) {
    queue_.change(entry.id, [&](Entry& changed) { mark_held(changed, control.by); });
    return true;
}

bool Deeds::release(const Control& control, const Entry& entry) {
    if (entry.held_by_admin && !control.as_admin)
        fail_held_by_admin(entry);
    queue_.change(entry.id, [](Entry& changed) {
        // If its uid has changed hands, an administrator has now vouched for the new owner.
        if (changed.held_by_admin && changed.held_because)
            changed.user.reset();
        changed.held = changed.held_by_admin = false;
        changed.held_because.reset();
    });
    return true;
}

void Deeds::hold_part(const Control& control, const Entry& array, const IndexSet& part) {
    queue_.change_sets(array.id, [&](Entry& changed) {
        Array& sets = *changed.array;
        sets.held = sets.held | part;
        if (control.by != changed.uid)
            sets.held_by_admin = sets.held_by_admin | part;
    });
}

/// A hold on the whole array stays on the elements that are not released.
void Deeds::release_part(const Control& control, const Entry& array, const IndexSet& part) {
    const Array& before = *array.array;
    if (!control.as_admin && (array.held_by_admin || !(before.held_by_admin & part).empty()))
        fail_held_by_admin(array);
    const IndexSet held = (array.held ? before.waiting : before.held) - part;
    const IndexSet by_admin = (array.held_by_admin ? before.waiting : before.held_by_admin) - part;
    release(control, array);
    queue_.change_sets(array.id, [&](Entry& changed) {
        changed.array->held = held;
        changed.array->held_by_admin = by_admin;
    });
}

bool Deeds::requeue(const Control& control, const Entry& entry) {
    if (entry.kind != Entry::Kind::Batch || !is_launched(entry.stage()))
        return false;
    require_requeuable(entry);
    if (entry.life.takes(life::Event::Requeue))
        put_off(control, entry);
    note(control, entry);
    lives_.end(entry, life::Event::Requeue,
               {{State::Requeued, format("it was requeued by uid {}", control.by)},
                control.by,
                lives_.now.wall});
    return true;
}

void Deeds::put_off(const Control& control, const Entry& entry) {
    if (control.verb == Verb::RequeueHeld)
        hold(control, entry);
    if (control.requeue.delay > 0us)
        queue_.change(entry.id, [&](Entry& changed) {
            changed.begin = lives_.now.wall + control.requeue.delay;
        });
}

void Deeds::put_back(const Control& control, Entry entry) {
    require_requeuable(entry);
    ++entry.restarts;
    entry.demand = queue_.share(*entry.demand);
    entry.dependency = {};
    entry.drop_favours();
    entry.started = entry.array ? entry.started : 0us;
    entry.held = entry.held_by_admin;
    if (!entry.array)
        entry.ending.reset();
    const Entry& added = queue_.add(std::move(entry));
    lives_.happen(added.id, life::Event::Revived);
    if (!added.array) {
        lives_.happen(added.id, life::Event::Rerun);
        put_off(control, added);
    }
    note(control, added);
}

void Deeds::revive(const Control& control, const Revival& revival) {
    const Entry& origin = revival.origin;
    const Entry* present = queue_.find(origin.id);
    if (present ? !present->array || present->stage() != life::Stage::Waiting
                : origin.stage() != life::Stage::Gone)
        fail(ErrorKind::Busy, ErrorCode::Ending, "{} has changed meanwhile; try again",
             revival.target.title());
    require_requeuable(origin);
    if (!present) {
        queue_.require_room_on_disk(origin.uid);
        if (const UserLimits* limits = node_.limits_of(origin.uid);
            limits && queue_.load_of(origin.uid).jobs >= limits->max_waiting_jobs.value_or(INT_MAX))
            fail(ErrorKind::LimitExceeded, ErrorCode::UserLimit,
                 "the queue has no room for another job of that user's (MaxWaitingJobsPerUser=)");
        put_back(control, origin.snapshot());
    }
    if (!origin.array)
        return;
    const Entry& array = *queue_.find(origin.id);
    const IndexSet unstarted = array.array->unstarted & revival.indices;
    queue_.reopen(array.id, unstarted);
    if (control.verb == Verb::RequeueHeld)
        hold_part(control, array, unstarted);
}

void Deeds::revive_element(const Control& control, const PastRun& run) {
    const Entry* array = queue_.find(run.element.value().job());
    const int index = run.element->command_number();
    if (!array || array->stage() != life::Stage::Waiting || !array->array->is_over(index))
        return;
    IndexSet one;
    one.insert(index);
    queue_.reopen(array->id, one);
    Entry element = Queue::element_of(*array, index);
    element.id = run.job;
    element.restarts = run.restarts;
    put_back(control, std::move(element));
}

void Deeds::require_may_pause(const Control& control, const Entry& entry, const Id& id) const {
    if (const Run* run = entry.run.get(); control.verb == Verb::Resume && run && !run->suspender &&
                                          run->yielding && run->yielding->frozen)
        fail(ErrorKind::Busy, "{} has made way for other jobs, and goes on when they have ended",
             entry.id.title());
    if (control.by != entry.uid || control.as_admin || !entry.run)
        return;
    if (entry.run->suspender == Suspender::Administrator)
        fail(ErrorKind::AccessDenied,
             "an administrator has suspended {}, and only one may resume it", entry.id.title());
    if (control.verb == Verb::Suspend && !id.is_step() && dispatcher_.must_run(entry))
        fail(ErrorKind::Busy,
             "{} cannot be suspended while other users' jobs wait, or a reservation for its end, "
             "since its clock would stop",
             entry.id.title());
}

void Deeds::send(const Control& control, const Entry* entry, const Id& id, const Target* named) {
    message::Command command = message::Cancel{id, control.by};
    if (control.verb == Verb::Signal)
        command = message::Signal{id, control.signal.number, false, control.signal.process_only};
    else if (const Changes& changes = control.changes; control.verb == Verb::Update)
        command = message::Update{id,
                                  changes.time_limit,
                                  changes.name,
                                  {},
                                  changes.amendments.need_waiting_job() ? Amendments()
                                                                        : changes.amendments,
                                  named ? changes.array_most_at_once : std::nullopt};
    else if (control.verb != Verb::Cancel)
        command = message::Suspend{id, control.verb == Verb::Suspend,
                                   entry && control.by == entry->uid && !control.as_admin
                                       ? Suspender::Owner
                                       : Suspender::Administrator};
    lives_.emit(Send{std::move(command), control.by, named ? *named : Target(),
                     named ? control.refused : nullptr});
}

} // namespace corral::jobs
