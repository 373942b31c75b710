#include "jobs/queue.h"

#include "base/text.h"

#include <climits>

namespace corral {

using life::Stage;

const Entry* Queue::find(const Id& job) const {
    const auto found = entries_.find(job);
    return found == entries_.end() ? nullptr : &found->second;
}

Queue::Load Queue::load_of(uid_t uid) const {
    const auto found = loads_.find(uid);
    return found == loads_.end() ? Load() : found->second;
}

SharedDemand Queue::share(const Demand& demand) {
    if (demands_.size() > 2 * demands_in_use_ + 16) {
        std::erase_if(demands_, [](const auto& each) { return each.second.use_count() == 1; });
        demands_in_use_ = demands_.size();
    }
    SharedDemand& shared = demands_[to_cbor(changed_from_default(demand))];
    if (!shared)
        shared = std::make_shared<Demand>(demand);
    return shared;
}

void Queue::index(Entry& entry) {
    for (const Term& term : entry.dependency.terms)
        if (term.job && term.standing == Standing::Open)
            interests_.insert({*term.job, part_of(term), entry.id});
    if (entry.is_element())
        return;
    names_.emplace(entry.uid, entry.name, entry.id);
    Load& load = loads_[entry.uid];
    load = {load.jobs + entry.stored(), load.bytes + entry.size};
}

void Queue::unindex(Entry& entry) {
    for (const Term& term : entry.dependency.terms)
        if (term.job)
            interests_.erase({*term.job, part_of(term), entry.id});
    if (entry.is_element())
        return;
    names_.erase({entry.uid, entry.name, entry.id});
    Load& load = loads_[entry.uid];
    load = {load.jobs - entry.stored(), load.bytes - entry.size};
}

const Entry& Queue::add(Entry given) {
    Entry& entry = entries_.emplace(given.id, std::move(given)).first->second;
    if (entry.is_element())
        entries_.at(entry.origin()).array->elements[entry.index()] = entry.id;
    if (entry.stored())
        changed_.insert(entry.id);
    index(entry);
    follow_change(entry);
    return entry;
}

void Queue::change(const Id& job, const std::function<void(Entry&)>& edit, bool store) {
    Entry& entry = entries_.at(job);
    const std::string name = entry.name;
    if (store && entry.stored())
        changed_.insert(job);
    unindex(entry);
    edit(entry);
    index(entry);
    follow_change(entry);
    if (entry.name == name)
        return;
    refresh_namesake(entry.uid, name);
    for (auto next = names_.lower_bound({entry.uid, entry.name, Id()});
         next != names_.end() && std::get<0>(*next) == entry.uid &&
         std::get<1>(*next) == entry.name;
         ++next)
        refresh(entries_.at(std::get<Id>(*next)));
}

void Queue::follow_change(Entry& entry) {
    settle_terms(entry);
    find_ready_elements(entry);
    refresh(entry);
    tell_of_progress(entry, std::nullopt);
    if (!entry.is_element())
        return;
    tell_of_progress(entries_.at(entry.origin()), entry.index());
    tell_of_progress(entries_.at(entry.origin()), std::nullopt);
}

void Queue::remove(const Id& job, const Record* last) {
    Entry& going = entries_.at(job);
    unindex(going);
    going.stage = Stage::Gone;
    offer(going, 0, 0);
    const auto removed = entries_.extract(job);
    const Entry& entry = removed.mapped();
    if (entry.stored())
        changed_.insert(entry.id);
    if (entry.is_element())
        note_element_end(entry, last);
    if (last)
        learn(*last);
    refresh_namesake(entry.uid, entry.name);
}

void Queue::note_element_end(const Entry& element, const Record* last) {
    Entry& parent = entries_.at(element.origin());
    Array& array = *parent.array;
    array.elements.erase(element.index());
    if (!last || last->state != State::Completed)
        array.failed.insert(element.index());
    if (last && last->state != State::Completed &&
        (!array.worst || last->exit_status() > array.worst_status)) {
        array.worst_status = last->exit_status();
        array.worst = {last->state == State::Requeued ? State::Cancelled : last->state,
                       format("{} {}", last->title(), name_of(last->state)), last->cancelled_by,
                       last->outcome};
    }
    changed_.insert(parent.id);
    tell_of_progress(parent, element.index());
    refresh(parent);
}

const Entry& Queue::split_off(const Id& array, int index, const Id& id) {
    Entry& parent = entries_.at(array);
    parent.array->waiting.erase(index);
    parent.array->ready.erase(index);
    changed_.insert(array);
    Entry element = parent;
    element.id = id;
    element.element_of = array.step(0).command(index);
    element.array.reset();
    element.description.clear();
    element.size = element.weight = 0;
    element.due = element.started = 0us;
    return add(std::move(element));
}

int Queue::next_index(const Entry& array) const {
    return (is_correlated(array) ? array.array->ready : array.array->waiting).front();
}

void Queue::drop_waiting(const Id& job, const Ending& ending) {
    change(job, [&](Entry& entry) {
        if (entry.array->waiting.empty())
            return;
        entry.array->unstarted = std::exchange(entry.array->waiting, {});
        entry.ending = std::make_shared<Ending>(ending);
    });
    const Entry& array = entries_.at(job);
    for (const Id& dependent : dependents(job, every_element, INT_MAX))
        change(dependent, [](Entry&) {});
    tell_of_progress(array, std::nullopt);
}

/// The first of a user's jobs of a name is the only one that a singleton can be.
void Queue::refresh_namesake(uid_t uid, std::string_view name) {
    const auto first = names_.lower_bound({uid, name, Id()});
    if (first == names_.end() || std::get<0>(*first) != uid || std::get<1>(*first) != name)
        return;
    Entry& entry = entries_.at(std::get<Id>(*first));
    if (entry.dependency.terms.empty())
        return;
    find_ready_elements(entry);
    refresh(entry);
}

void Queue::refresh(Entry& entry) {
    if (entry.array || entry.is_element())
        return refresh_array(entries_.at(entry.origin()));
    const bool waits = entry.stage == Stage::Waiting;
    offer(entry, waits && !obstacle(entry), waits || entry.stage == Stage::Clearing);
}

/// An array's limit on how many run at once is shared by its elements with and without entries.
void Queue::refresh_array(Entry& entry) {
    const Array& array = *entry.array;
    int64_t room = array.most_at_once.value_or(INT_MAX);
    for (const auto& [index, id] : array.elements)
        if (const Stage stage = entries_.at(id).stage;
            stage == Stage::Claimed || life::is_launched(stage))
            --room;
    for (const auto& [index, id] : array.elements) {
        Entry& element = entries_.at(id);
        const bool waits = element.stage == Stage::Waiting;
        const bool ready = waits && room > 0 && !obstacle(element);
        offer(element, ready, waits || element.stage == Stage::Clearing);
        room -= ready;
    }
    const bool waits = entry.stage == Stage::Waiting;
    const int64_t ready =
        !waits || obstacle(entry) ? 0 : (is_correlated(entry) ? array.ready : array.waiting).size();
    offer(entry, static_cast<int>(std::min(ready, room)),
          waits ? static_cast<int>(array.waiting.size()) : 0);
    if (waits && array.waiting.empty() && array.elements.empty())
        finished_.insert(entry.id);
}

/// Puts that many of it in the lines; or if it waits for a time, notes when to look again.
void Queue::offer(Entry& entry, int count, int weight) {
    lines_.offer(entry.uid, {entry.nice, entry.origin(), entry.id}, entry.demand, count);
    waiting_jobs_ += weight - std::exchange(entry.weight, weight);
    due_.erase({std::exchange(entry.due, 0us), entry.id});
    if (count > 0 || entry.stage != Stage::Waiting)
        return;
    if (const Usec time = not_before(entry); time > now_)
        due_.emplace(entry.due = time, entry.id);
    if (const auto reason =
            entry.kill_on_invalid_dependency && weight > 0 ? obstacle(entry) : std::nullopt;
        reason && reason->kind == Wait::DependencyFailed)
        finished_.insert(entry.id);
}

void Queue::set_time(Usec now) {
    now_ = now;
    while (!due_.empty() && due_.begin()->first <= now)
        refresh(entries_.at(due_.begin()->second));
}

std::optional<Usec> Queue::next_time() const {
    return due_.empty() ? std::nullopt : std::optional(due_.begin()->first);
}

Usec Queue::not_before(const Entry& entry) const {
    Usec time = entry.begin;
    if (!entry.dependency.terms.empty())
        time = std::max(time, standing_of(entry, std::nullopt).not_before);
    return time;
}

std::optional<Reason> Queue::obstacle(const Entry& entry) const {
    const bool some_are_ready = entry.array && is_correlated(entry) && !entry.array->ready.empty();
    const Standing standing =
        some_are_ready ? Standing::Met : standing_of(entry, std::nullopt).standing;
    const auto terms = [&] { return ellipsize(entry.dependency.describe(true), 200); };
    if (standing == Standing::Failed)
        return Reason{Wait::DependencyFailed, "a dependency that can never be met: " + terms()};
    if (entry.held)
        return Reason{Wait::Held,
                      format("its release{}{}{}", entry.held_by_admin ? " by an administrator" : "",
                             entry.held_because.empty() ? "" : ", since ", entry.held_because)};
    if (standing == Standing::Open)
        return Reason{Wait::Dependency, "its dependency: " + terms()};
    if (not_before(entry) > now_)
        return Reason{Wait::BeginTime, "its begin time"};
    if (entry.client_away)
        return Reason{Wait::Client, "its client to find the new daemon"};
    return std::nullopt;
}

} // namespace corral
