#include "job/index_set.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <climits>

namespace corral {
namespace {

constexpr size_t longest_array_spec = 128 << 10;

} // namespace

IndexSet::Run IndexSet::parse_run(std::string_view text) {
    const auto [range, stride] = cut(text, ':');
    const auto [low, high] = cut(range, '-');
    const auto first = to_integer<int>(low);
    const auto last = low.size() == range.size() ? first : to_integer<int>(high);
    const auto step = range.size() == text.size() ? 1 : to_integer<int>(stride);
    if (!(first >= 0) || !(last >= first) || !(step > 0))
        fail_invalid("\"{}\" is not a range of indices like 7, 1-100 or 0-90:10",
                     ellipsize(printable(text), 40));
    return {*first, *last - (*last - *first) % *step, *step};
}

IndexSet IndexSet::parse(std::string_view text) {
    IndexSet given;
    for (const std::string& piece : text.empty() ? std::vector<std::string>() : split(text, ','))
        given.runs_.push_back(parse_run(trim(piece)));
    if (given.size() > capacity)
        fail(ErrorKind::LimitExceeded, "an array may have {} elements at the most", capacity);
    std::ranges::sort(given.runs_, {}, &Run::first);
    const auto overlap = [](const Run& a, const Run& b) { return a.last >= b.first; };
    if (std::ranges::adjacent_find(given.runs_, overlap) == given.runs_.end())
        return given;

    std::vector<int> members;
    given.where([&](int index) { return members.push_back(index), false; });
    std::ranges::sort(members);
    IndexSet set;
    for (const int index : members)
        set.insert(index);
    return set;
}

std::string IndexSet::text() const {
    std::string text;
    for (const Run& run : runs_) {
        text += format("{}{}", text.empty() ? "" : ",", run.first);
        if (run.count() > 1)
            text += run.step == 1     ? format("-{}", run.last)
                    : run.count() > 2 ? format("-{}:{}", run.last, run.step)
                                      : format(",{}", run.last);
    }
    return text;
}

int64_t IndexSet::size() const {
    int64_t total = 0;
    for (const Run& run : runs_)
        total += run.count();
    return total;
}

bool IndexSet::has(int index) const {
    const auto run = std::ranges::lower_bound(runs_, index, {}, &Run::last);
    return run != runs_.end() && run->first <= index && (index - run->first) % run->step == 0;
}

size_t IndexSet::open_gap(int index) {
    auto place = std::ranges::lower_bound(runs_, index, {}, &Run::last);
    if (place != runs_.end() && place->first <= index) {
        const auto [first, last, step] = *place;
        place = runs_.erase(place);
        if (last > index)
            place = runs_.insert(place, {last - (last - index - 1) / step * step, last, step});
        if (first < index)
            place =
                runs_.insert(place, {first, first + (index - first - 1) / step * step, step}) + 1;
    }
    return static_cast<size_t>(place - runs_.begin());
}

void IndexSet::join_to_next(size_t at) {
    if (at + 1 >= runs_.size())
        return;
    const int gap = runs_[at + 1].first - runs_[at].last;
    const auto goes_on = [gap](const Run& run) { return run.count() == 1 || run.step == gap; };
    if (!goes_on(runs_[at]) || !goes_on(runs_[at + 1]))
        return;
    runs_[at] = {runs_[at].first, runs_[at + 1].last, gap};
    runs_.erase(runs_.begin() + static_cast<ptrdiff_t>(at) + 1);
}

void IndexSet::insert(int index) {
    if (has(index))
        return;
    const size_t at = open_gap(index);
    runs_.insert(runs_.begin() + static_cast<ptrdiff_t>(at), {index, index, 1});
    // From the left, so that a long range takes in its neighbours before they pair up.
    for (size_t left = at - std::min<size_t>(at, 2); left <= at; ++left)
        for (size_t before = 0; before != runs_.size();) {
            before = runs_.size();
            join_to_next(left);
        }
}

void IndexSet::erase(int index) {
    if (has(index))
        open_gap(index);
}

std::optional<IndexSet::Run> IndexSet::Run::within(int64_t low, int64_t high) const {
    const int64_t from = first + (std::max<int64_t>(low - first, 0) + step - 1) / step * step;
    const int64_t to = last - (std::max<int64_t>(last - high, 0) + step - 1) / step * step;
    if (from > to)
        return std::nullopt;
    return Run{static_cast<int>(from), static_cast<int>(to), step};
}

void IndexSet::append(const Run& run) {
    runs_.push_back(run);
    if (runs_.size() > 1)
        join_to_next(runs_.size() - 2);
}

/// Both lie in one stretch of `span` numbers. Only where neither fills it are members visited.
void IndexSet::merge_runs(std::optional<Run> first, std::optional<Run> second, int64_t span,
                          Kept kept) {
    if (!first || !second) {
        if (const auto only = first ? first : second;
            only && (first ? kept.only_first : kept.only_second))
            append(*only);
        return;
    }
    if (second->count() == span) {
        std::swap(first, second);
        std::swap(kept.only_first, kept.only_second);
    }
    if (first->count() == span && (kept.both || !kept.only_first || second->count() == span)) {
        if (kept.both)
            append(kept.only_first ? *first : *second);
        return;
    }
    for (int64_t a = first->first, b = second->first; std::min(a, b) != INT64_MAX;) {
        const auto next = static_cast<int>(std::min(a, b));
        if (a == b ? kept.both : a < b ? kept.only_first : kept.only_second)
            append({next, next, 1});
        if (a == next)
            a = a == first->last ? INT64_MAX : a + first->step;
        if (b == next)
            b = b == second->last ? INT64_MAX : b + second->step;
    }
}

/// Goes through stretches in which neither set begins or ends a run.
IndexSet IndexSet::merge(const IndexSet& first, const IndexSet& second, Kept kept) {
    IndexSet merged;
    auto a = first.runs_.begin();
    auto b = second.runs_.begin();
    for (int64_t low = 0; a != first.runs_.end() || b != second.runs_.end();) {
        const auto limit = [low](const Run& run) {
            return run.first > low ? run.first - 1 : run.last;
        };
        const bool has_a = a != first.runs_.end();
        const bool has_b = b != second.runs_.end();
        const int64_t high = std::min(has_a ? limit(*a) : INT_MAX, has_b ? limit(*b) : INT_MAX);
        merged.merge_runs(has_a ? a->within(low, high) : std::nullopt,
                          has_b ? b->within(low, high) : std::nullopt, high - low + 1, kept);
        a += has_a && a->last == high ? 1 : 0;
        b += has_b && b->last == high ? 1 : 0;
        low = high + 1;
    }
    return merged;
}

ArraySpec ArraySpec::parse(std::string_view text) {
    if (text.size() > longest_array_spec)
        fail(ErrorKind::LimitExceeded, "an array's indices may take {} bytes at the most",
             longest_array_spec);
    const auto [listed, limit] = cut(trim(text), '%');
    const bool bracketed = listed.starts_with('[') && listed.ends_with(']');
    ArraySpec spec{IndexSet::parse(bracketed ? listed.substr(1, listed.size() - 2) : listed), {}};
    if (spec.indices.empty())
        fail_invalid("name the indices, like 1-100, 0-90:10 or 1,3,7; add %N to run N at once");
    if (text.find('%') != std::string_view::npos)
        if (const int most = parse_count(limit, 0, INT_MAX); most > 0)
            spec.most_at_once = most;
    return spec;
}

} // namespace corral
