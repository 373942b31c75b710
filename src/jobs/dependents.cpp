// The part of Queue that carries news of a job to those that depend on it.
#include "jobs/queue.h"

#include "base/error_code.h"

#include <algorithm>
#include <climits>

namespace corral {
namespace {

/// A row is written again once one in so many of its terms is news to it. So each term costs the
/// disk the same, however many there are.
constexpr int terms_a_write = 8;
/// Each takes about 200 bytes of the daemon's memory.
constexpr int64_t most_terms_per_user = 1'000'000;

} // namespace

void Queue::require_room_for_terms(uid_t uid, int64_t more) const {
    if (more > 0 && load_of(uid).terms + more > most_terms_per_user)
        fail(ErrorKind::LimitExceeded, ErrorCode::UserLimit,
             "the dependencies of one user's waiting jobs may name {} jobs in all; depend on a "
             "whole array instead",
             most_terms_per_user);
}

void Queue::register_terms(const Entry& entry, bool add) {
    const auto note = [&](const Interest& interest) {
        if (add)
            interests_.insert(interest);
        else
            interests_.erase(interest);
        ++effort_;
    };
    loads_[entry.uid].terms += (add ? 1 : -1) * std::ssize(entry.dependency.terms);
    int position = -1;
    for (const Term& term : entry.dependency.terms) {
        ++position;
        if (!term.job || (term.standing != Standing::Open && (add || !is_correlation(term))))
            continue;
        note({*term.job, term.index.value_or(whole),
              term.kind == Term::Kind::After ? Occasion::Start : Occasion::End, entry.id,
              position});
        if (is_correlation(term) && (entry.array || entry.is_element()))
            note({*term.job, entry.array ? every_element : entry.index(), Occasion::Counterpart,
                  entry.id, position});
    }
    if (add && !entry.dependency.terms.empty())
        unsettled_.insert(entry.id);
}

bool Queue::has_dependents(const Id& job) const {
    const auto first = interests_.lower_bound({job, every_element, Occasion::Start});
    return first != interests_.end() && first->target == job;
}

bool Queue::would_loop(const Id& job, const Dependency& dependency) {
    if (!has_dependents(job))
        return std::ranges::count(dependency.terms, job, &Term::job) > 0;
    std::set<Id> seen;
    for (std::vector<const Dependency*> open{&dependency}; !open.empty();) {
        const Dependency& next = *open.back();
        open.pop_back();
        effort_ += std::ssize(next.terms);
        for (const Term& term : next.terms) {
            const Entry* target =
                term.job && term.standing == Standing::Open ? find(*term.job) : nullptr;
            if (target && target->id == job)
                return true;
            if (target && !target->dependency.terms.empty() && seen.insert(target->id).second)
                open.push_back(&target->dependency);
        }
    }
    return false;
}

Fate Queue::fate_of(const Entry& target, std::optional<int> index) const {
    if (!target.array)
        return {target.started > 0us ? std::optional(target.started) : std::nullopt, {}};
    const Array& array = *target.array;
    if (!index)
        return {array.waiting.empty() && array.unbegun == 0 ? std::optional(now_) : std::nullopt,
                {}};
    if (array.is_over(*index))
        return {now_, array.has_completed(*index)};
    return array.waiting.has(*index) ? Fate() : fate_of(entries_.at(array.elements.at(*index)), {});
}

/// For a dependency that is new to the queue.
void Queue::settle_terms(Entry& entry) {
    int position = -1;
    for (Term& term : entry.dependency.terms) {
        ++position;
        if (!term.job || term.standing != Standing::Open)
            continue;
        const Occasion occasion = term.kind == Term::Kind::After ? Occasion::Start : Occasion::End;
        if (const Entry* target = find(*term.job); !target) {
            absent_.insert(*term.job);
        } else if (settle(term, fate_of(*target, term.index))) {
            interests_.erase({*term.job, term.index.value_or(whole), occasion, entry.id, position});
            note_settled(entry, term);
        }
        ++effort_;
    }
    find_ready_elements(entry);
    refresh(entry);
}

void Queue::note_settled(Entry& entry, const Term& term) {
    const auto before = counted_standing(entry.counts(), entry.dependency.any);
    count_settled(*entry.term_counts, term, entry.dependency.any);
    const bool matters =
        is_correlation(term) || before != counted_standing(entry.counts(), entry.dependency.any);
    if (matters ||
        ++entry.term_counts->unsaved * terms_a_write >= std::ssize(entry.dependency.terms))
        note_changed(entry);
    else if (entry.stored())
        behind_.insert(entry.id);
    if (!matters)
        return;
    find_ready_elements(entry);
    refresh(entry);
}

void Queue::post(News news) {
    if (const auto first = interests_.lower_bound(news.next);
        first != interests_.end() && *first < news.end)
        news_.push_back(std::move(news));
}

void Queue::post_start(const Entry& entry) {
    const auto post_for = [this](const Id& target, int part) {
        post({{target, part, Occasion::Start}, {target, part, Occasion::End}});
    };
    if (!fate_of(entry, std::nullopt).started)
        return;
    post_for(entry.id, whole);
    if (!entry.is_element())
        return;
    post_for(entry.origin(), entry.index());
    post_start(entries_.at(entry.origin()));
}

void Queue::post_end_of_element(const Id& array, int index) {
    const Id last(INT64_MAX);
    for (const int part : {index, every_element})
        post({{array, part, Occasion::Start},
              {array, part, Occasion::Counterpart, last},
              {},
              index});
}

void Queue::post_about_elements(const Id& array) {
    post({{array, 0, Occasion::Start}, {array, INT_MAX, Occasion::Counterpart}});
    post_start(entries_.at(array));
}

void Queue::learn(const Record& ended) {
    if (has_dependents(ended.id))
        post({{ended.id, every_element, Occasion::Start},
              {ended.id.step(0), every_element, Occasion::Start},
              std::make_shared<EndedJob>(ended)});
}

/// To one dependent. The news then goes to the back, so that a job with many holds up no other.
void Queue::deliver_news() {
    News news = std::move(news_.front());
    news_.pop_front();
    const auto found = interests_.lower_bound(news.next);
    if (found == interests_.end() || !(*found < news.end))
        return;
    const Interest interest = *found;
    Entry& entry = entries_.at(interest.dependent);
    Term& term = entry.dependency.terms.at(static_cast<size_t>(interest.position));
    const Entry* target = find(interest.target);
    if (interest.occasion == Occasion::Counterpart) {
        if (news.ended)
            interests_.erase(found);
        else if (const int index = news.element;
                 entry.array && entry.array->waiting.has(index) && !entry.array->held.has(index) &&
                 standing_of(entry, index).standing == Standing::Met)
            entry.array->ready.insert(index);
        refresh(entry);
    } else if (news.ended ? settle(term, *news.ended)
                          : target && settle(term, fate_of(*target, term.index))) {
        interests_.erase(found);
        note_settled(entry, term);
    }
    news.next = interest;
    ++news.next.position;
    post(std::move(news));
}

bool Queue::is_first_of_name(const Entry& entry) const {
    const Entry& named = entries_.at(entry.origin());
    return std::get<Id>(*names_.lower_bound({named.uid, named.name, Id()})) == named.id;
}

namespace {

void combine(std::optional<DependencyStanding>& all, DependencyStanding next, bool any) {
    all = !all ? next : any ? std::min(*all, next) : std::max(*all, next);
}

} // namespace

std::optional<DependencyStanding> Queue::common_standing(const Entry& entry) const {
    auto standing = counted_standing(entry.counts(), entry.dependency.any);
    if (entry.counts().singleton)
        combine(standing, {is_first_of_name(entry) ? Standing::Met : Standing::Open},
                entry.dependency.any);
    return standing;
}

/// Of the entry; or with an index, of that waiting element of it.
DependencyStanding Queue::standing_of(const Entry& entry, std::optional<int> index) const {
    if (entry.is_element())
        index = entry.index();
    auto standing = common_standing(entry);
    for (const int position : entry.counts().correlated) {
        const Term& term = entry.dependency.terms.at(static_cast<size_t>(position));
        const Entry* source = term.standing == Standing::Open ? find(*term.job) : nullptr;
        const bool passed = index && (source && source->array ? source->array->has_completed(*index)
                                                              : term.passed.has(*index));
        combine(standing, {passed ? Standing::Met : term.standing}, entry.dependency.any);
    }
    return standing.value_or(DependencyStanding());
}

} // namespace corral
