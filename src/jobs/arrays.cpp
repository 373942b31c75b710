// The part of Queue that keeps an array and its elements together.
#include "jobs/queue.h"

#include <csignal>

namespace corral {
namespace {

/// Elements that one call moves into the lines or out of them.
constexpr int most_moves = 32;

void take_out(Array& array, const IndexSet& elements) {
    for (IndexSet* set : {&array.waiting, &array.held, &array.held_by_admin})
        *set = *set - elements;
}

void note_failure(Array& array, int status, Cause cause) {
    if (array.worst && status <= array.worst_status)
        return;
    array.worst_status = status;
    array.worst = std::move(cause);
}

IndexSet completed_of(const Array& array) {
    IndexSet alive;
    for (const auto& [index, element] : array.elements)
        alive.insert(index);
    return array.indices - array.waiting - array.failed - array.unstarted - alive;
}

} // namespace

Entry Queue::element_of(const Entry& array, int index) {
    Entry element;
    element.id = array.id;
    element.element_of = array.id.step(0).command(index);
    element.uid = array.uid;
    element.user = array.user;
    element.kind = array.kind;
    element.life = array.life;
    element.name = array.name;
    element.demand = array.demand;
    element.nice = array.nice;
    element.put_first = array.put_first;
    element.first_of_all = array.first_of_all;
    element.held = array.held || array.array->held.has(index);
    element.held_by_admin = array.held_by_admin || array.array->held_by_admin.has(index);
    element.held_because = array.held_because;
    element.kill_on_invalid_dependency = array.kill_on_invalid_dependency;
    element.requeue = array.requeue;
    element.reruns_after_boot = array.reruns_after_boot;
    element.begin = array.begin;
    element.deadline = array.deadline;
    element.least_time = array.least_time;
    return element;
}

const Entry& Queue::split_off(const Id& job, int index, const Id& id, bool starts) {
    Entry& parent = entries_.at(job);
    Entry element = element_of(parent, index);
    element.id = id;
    if (!starts)
        element.dependency = parent.dependency;
    Array& array = *parent.array;
    for (IndexSet* set : {&array.waiting, &array.held, &array.held_by_admin, &array.ready})
        set->erase(index);
    note_changed(parent);
    const Entry& added = add(std::move(element));
    refresh(parent);
    return added;
}

void Queue::change_sets(const Id& job, const Edit& edit) {
    change(job, [&](Entry& entry) {
        edit(entry);
        find_ready_elements(entry);
    });
}

void Queue::drop(const Id& job, const IndexSet& elements, const Ending& ending) {
    const IndexSet dropped = entries_.at(job).array->waiting & elements;
    if (dropped.empty())
        return;
    change_sets(job, [&](Entry& entry) {
        Array& array = *entry.array;
        take_out(array, dropped);
        array.unstarted = array.unstarted | dropped;
        array.dropped = ending;
        note_failure(
            array, 128 + SIGTERM,
            {State::Cancelled, format("{} cancelled before they started", array.unstarted.size())});
        if (array.waiting.empty())
            entry.ending = std::make_shared<Ending>(ending);
    });
    post_about_elements(job);
}

void Queue::reopen(const Id& job, const IndexSet& elements) {
    change_sets(job, [&](Entry& entry) {
        Array& array = *entry.array;
        array.waiting = array.waiting | (array.unstarted & elements);
        array.unstarted = array.unstarted - elements;
        array.failed = array.failed - elements;
        if (array.unstarted.empty())
            entry.ending.reset();
        if (array.unstarted.empty() && array.failed.empty())
            array.worst.reset();
    });
}

void Queue::note_element_end(const Entry& element, const Record* last) {
    Entry& parent = entries_.at(element.origin());
    Array& array = *parent.array;
    array.elements.erase(element.index());
    array.offered.erase(element.id);
    array.throttled.erase(element.id);
    if (!last || last->state != State::Completed)
        array.failed.insert(element.index());
    if (last && last->state != State::Completed)
        note_failure(array, last->exit_status(),
                     {last->state == State::Requeued ? State::Cancelled : last->state,
                      format("{} {}", last->title(), name_of(last->state)), last->cancelled_by,
                      last->outcome});
    note_changed(parent);
    post_end_of_element(parent.id, element.index());
    post_start(parent);
    refresh(parent);
}

/// The limit on how many run at once is shared by the elements with and without entries. Those
/// with entries come first.
void Queue::refresh_array(Entry& entry) {
    Array& array = *entry.array;
    const int64_t room = array.room();
    for (int moves = 0;; ++moves) {
        const int64_t offered = std::ssize(array.offered);
        const bool wanting = offered < room && !array.throttled.empty();
        const bool out_of_order = offered > 0 && !array.throttled.empty() &&
                                  *array.throttled.begin() < *array.offered.rbegin();
        if (!wanting && !out_of_order && offered <= room)
            break;
        if (moves == most_moves) {
            stale_.insert(entry.id);
            break;
        }
        const Id moved = wanting ? *array.throttled.begin() : *array.offered.rbegin();
        (wanting ? array.throttled : array.offered).erase(moved);
        (wanting ? array.offered : array.throttled).insert(moved);
        offer(entries_.at(moved), wanting ? 1 : 0);
        effort_ += effort_of_job / 2;
    }
    const bool waits = entry.stage() == life::Stage::Waiting;
    // An element that is on its way back keeps its place.
    const bool ready = waits && array.returning == 0 && !obstacle(entry);
    const int64_t left = room - std::ssize(array.offered) - std::ssize(array.throttled);
    offer(entry, ready ? static_cast<int>(std::min(array.ready.size(), left)) : 0);
    if (waits && array.waiting.empty() && array.elements.empty())
        stuck_.insert(entry.id);
}

bool Queue::is_throttled(const Entry& entry) const {
    const Array* array = origin_of(entry).array.get();
    if (!array || !array->most_at_once || lines_.find(entry.id))
        return false;
    return entry.is_element() ||
           array->room() <= std::ssize(array->offered) + std::ssize(array->throttled);
}

void Queue::find_ready_elements(Entry& entry) {
    if (!entry.array)
        return;
    Array& array = *entry.array;
    const IndexSet free = array.waiting - array.held;
    array.ready = free;
    if (entry.counts().correlated.empty())
        return;
    const bool any = entry.dependency.any;
    const auto common = common_standing(entry);
    if (common ? common->standing != Standing::Met : any)
        array.ready = {};
    for (const int position : entry.counts().correlated) {
        const Term& term = entry.dependency.terms.at(static_cast<size_t>(position));
        const Entry* source = term.standing == Standing::Open ? find(*term.job) : nullptr;
        const Array* counterparts = source ? source->array.get() : nullptr;
        const IndexSet passed = term.standing == Standing::Met ? free
                                : counterparts                 ? completed_of(*counterparts)
                                                               : term.passed;
        array.ready = any ? array.ready | (free & passed) : array.ready & passed;
        effort_ += effort_of_job + (counterparts ? std::ssize(counterparts->elements) : 0);
    }
}

} // namespace corral
