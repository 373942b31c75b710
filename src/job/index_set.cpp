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
