// The part of Queue that carries news of a job to those that depend on it.
#include "jobs/queue.h"

#include <algorithm>
#include <climits>

namespace corral {

int Queue::part_of(const Term& term) {
    return term.index.value_or(term.kind == Term::Kind::AfterCorr ? every_element : whole);
}

std::vector<Id> Queue::dependents(const Id& target, int first_part, int last_part) const {
    std::vector<Id> found;
    for (auto each = interests_.lower_bound({target, first_part, Id()});
         each != interests_.end() && each->target == target && each->part <= last_part; ++each)
        found.push_back(each->dependent);
    return found;
}

bool Queue::has_dependents(const Id& job) const {
    const auto first = interests_.lower_bound({job, every_element, Id()});
    return first != interests_.end() && first->target == job;
}

std::set<Id> Queue::absent_targets() const {
    std::set<Id> absent;
    for (const Interest& interest : interests_)
        if (!entries_.contains(interest.target))
            absent.insert(interest.target);
    return absent;
}

bool Queue::would_loop(const Id& job, const Dependency& dependency) const {
    std::set<Id> seen;
    for (std::vector<const Dependency*> open{&dependency}; !open.empty();) {
        const Dependency& next = *open.back();
        open.pop_back();
        for (const Term& term : next.terms) {
            const Entry* target =
                term.job && term.standing == Standing::Open ? find(*term.job) : nullptr;
            if (target && target->id == job)
                return true;
            if (target && seen.insert(target->id).second)
                open.push_back(&target->dependency);
        }
    }
    return false;
}

Fate Queue::fate_of(const Entry& target, std::optional<int> index) const {
    const auto started = target.started > 0us ? std::optional(target.started) : std::nullopt;
    if (!target.array)
        return {started, {}};
    const Array& array = *target.array;
    if (!index) {
        const auto has_started = [this](const auto& element) {
            return entries_.at(element.second).started > 0us;
        };
        const bool all = array.waiting.empty() && std::ranges::all_of(array.elements, has_started);
        return {all ? std::optional(now_) : std::nullopt, {}};
    }
    if (array.is_over(*index))
        return {now_, array.has_completed(*index)};
    return array.waiting.has(*index) ? Fate() : fate_of(entries_.at(array.elements.at(*index)), {});
}

/// Against the jobs that have entries.
void Queue::settle_terms(Entry& entry) {
    for (Term& term : entry.dependency.terms)
        if (const Entry* target =
                term.job && term.standing == Standing::Open ? find(*term.job) : nullptr)
            if (settle(term, fate_of(*target, term.index)) && entry.stored())
                changed_.insert(entry.id);
}

void Queue::tell_dependents(const Id& target, int part, const std::function<bool(Term&)>& decide) {
    for (const Id& id : dependents(target, part, part)) {
        Entry& entry = entries_.at(id);
        bool decided = false;
        bool open = false;
        for (Term& term : entry.dependency.terms) {
            if (term.job != target || part_of(term) != part)
                continue;
            decided = decide(term) || decided;
            open = open || term.standing == Standing::Open;
        }
        if (!open)
            interests_.erase({target, part, id});
        if (!decided)
            continue;
        if (entry.stored())
            changed_.insert(id);
        find_ready_elements(entry);
        refresh(entry);
    }
}

void Queue::tell_of_progress(const Entry& target, std::optional<int> index) {
    if (!has_dependents(target.id))
        return;
    const Fate fate = fate_of(target, index);
    if (fate.started)
        tell_dependents(target.id, index.value_or(whole),
                        [&](Term& term) { return settle(term, fate); });
    if (!index || !fate.completed)
        return;
    for (const Id& id : dependents(target.id, every_element, every_element)) {
        Entry& entry = entries_.at(id);
        if (entry.array && entry.array->waiting.has(*index) &&
            standing_of(entry, index).standing == Standing::Met)
            entry.array->ready.insert(*index);
        refresh(entry);
    }
}

void Queue::learn(const Record& ended) {
    for (auto next = interests_.lower_bound({ended.id, every_element, Id()});
         next != interests_.end() && next->target == ended.id;
         next = interests_.lower_bound({ended.id, every_element, Id()}))
        tell_dependents(ended.id, int{next->part}, [&](Term& term) { return settle(term, ended); });
}

/// Of the entry; or with an index, of that waiting element of it.
DependencyStanding Queue::standing_of(const Entry& entry, std::optional<int> index) const {
    if (entry.is_element())
        index = entry.index();
    return combine(entry.dependency, [&](const Term& term) {
        if (term.kind == Term::Kind::Singleton) {
            const Entry& named = entries_.at(entry.origin());
            const bool first =
                std::get<Id>(*names_.lower_bound({named.uid, named.name, Id()})) == named.id;
            return first ? Standing::Met : Standing::Open;
        }
        if (!index || part_of(term) != every_element)
            return term.standing;
        const Entry* source = term.standing == Standing::Open ? find(*term.job) : nullptr;
        const bool passed = source && source->array ? source->array->has_completed(*index)
                                                    : term.passed.has(*index);
        return passed ? Standing::Met : term.standing;
    });
}

bool Queue::is_correlated(const Entry& entry) {
    return std::ranges::any_of(entry.dependency.terms,
                               [](const Term& term) { return part_of(term) == every_element; });
}

void Queue::find_ready_elements(Entry& entry) {
    if (!entry.array || !is_correlated(entry))
        return;
    entry.array->ready = entry.array->waiting.where(
        [&](int index) { return standing_of(entry, index).standing == Standing::Met; });
}

} // namespace corral
