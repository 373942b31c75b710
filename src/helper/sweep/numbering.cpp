#include "helper/sweep/numbering.h"

#include "base/error.h"

#include <algorithm>
#include <climits>

namespace corral::sweep {
namespace {

constexpr size_t most_bytes_ahead = 16 << 20;
/// What a line costs beside its text.
constexpr size_t line_overhead = 96;

} // namespace

std::optional<NumberedCommand> Numbering::next(CommandList& list) {
    if (ahead_.empty() && !read_ahead(list))
        return std::nullopt;
    while (in_doubt() && read_ahead(list)) {
    }
    if (in_doubt() && !list.ended())
        return std::nullopt;

    const size_t fingerprint = ahead_.front().fingerprint;
    const size_t index = resumes() ? choose(fingerprint) : place_;
    if (index >= INT_MAX)
        fail(ErrorKind::LimitExceeded, "a sweep has at most {} commands", INT_MAX);
    const bool done =
        fingerprint != 0 && fingerprint_at(index) == fingerprint && past_.commands[index].completed;
    if (resumes())
        take(index);
    renumbered_ = renumbered_ || index != place_;
    ++place_;

    NumberedCommand command{static_cast<int>(index), std::move(ahead_.front().text), done};
    ahead_.pop_front();
    bytes_ahead_ -= command.text.size() + line_overhead;
    if (--count_ahead_[fingerprint] == 0)
        count_ahead_.erase(fingerprint);
    return command;
}

bool Numbering::read_ahead(CommandList& list) {
    std::optional<std::string> text = list.next();
    if (!text)
        return false;
    const size_t fingerprint = resumes() ? past_.fingerprint(*text) : 0;
    ++count_ahead_[fingerprint];
    bytes_ahead_ += text->size() + line_overhead;
    ahead_.push_back({std::move(*text), fingerprint});
    return true;
}

/// 0 unless an earlier command had that index, and no line has taken it.
size_t Numbering::fingerprint_at(size_t index) const {
    return index < past_.commands.size() && !is_taken(index) ? past_.commands[index].fingerprint
                                                             : 0;
}

const std::set<size_t>& Numbering::indices_left_for(size_t fingerprint) {
    if (!left_) {
        left_.emplace()[0]; // Which stays empty.
        for (size_t index = 0; index < past_.commands.size(); ++index)
            if (const size_t earlier = fingerprint_at(index))
                (*left_)[earlier].insert(index);
    }
    return left_->at(left_->contains(fingerprint) ? fingerprint : 0);
}

/// Whether the earlier command of that index has been seen further on.
bool Numbering::is_still_to_come(size_t index) {
    const size_t earlier = fingerprint_at(index);
    const auto seen = count_ahead_.find(earlier);
    return seen != count_ahead_.end() && seen->second >= indices_left_for(earlier).size();
}

/// A new line in an earlier command's place has either replaced it or pushed it down. Only the
/// lines that follow can tell.
bool Numbering::in_doubt() {
    const size_t earlier = fingerprint_at(place_);
    const size_t own = ahead_.front().fingerprint;
    return earlier != 0 && earlier != own && indices_left_for(own).empty() &&
           !is_still_to_come(place_) && bytes_ahead_ < most_bytes_ahead;
}

size_t Numbering::choose(size_t fingerprint) {
    if (fingerprint_at(place_) == fingerprint)
        return place_;
    if (const std::set<size_t>& earlier = indices_left_for(fingerprint); !earlier.empty())
        return *earlier.begin();
    if (!is_taken(place_) && !is_still_to_come(place_))
        return place_;
    while (is_taken(lowest_free_) || fingerprint_at(lowest_free_) != 0)
        ++lowest_free_;
    return lowest_free_;
}

void Numbering::take(size_t index) {
    if (const size_t earlier = fingerprint_at(index); earlier != 0 && left_)
        left_->at(earlier).erase(index);
    taken_.resize(std::max(taken_.size(), index + 1));
    taken_[index] = true;
}

} // namespace corral::sweep
