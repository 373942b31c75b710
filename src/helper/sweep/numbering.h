// Gives each command of a sweep its index, and says whether an earlier sweep has done it.
//
// An index is a command's place in the input. But in a resumed sweep, a command keeps the index
// that it had, wherever it stands now, since its files and its records go by that.
#pragma once

#include "helper/sweep/command_list.h"

#include <deque>
#include <functional>
#include <set>
#include <unordered_map>
#include <vector>

namespace corral::sweep {

/// What the sweeps before this one ran under one index.
struct EarlierCommand {
    size_t fingerprint = 0; ///< 0 if they ran nothing.
    bool completed = false;
};

struct NumberedCommand {
    int index;
    std::string text;
    bool done;
};

class Numbering {
public:
    struct Past {
        std::vector<EarlierCommand> commands; ///< By index.
        std::function<size_t(const std::string& text)> fingerprint;
    };

    explicit Numbering(Past past) : past_(std::move(past)) {}

    /// Nothing until the list has more. Throws as the list does.
    std::optional<NumberedCommand> next(CommandList& list);
    /// Whether some command's index was not its place.
    bool renumbered() const { return renumbered_; }

private:
    struct Line {
        std::string text;
        size_t fingerprint;
    };

    bool resumes() const { return !past_.commands.empty(); }
    bool read_ahead(CommandList& list);
    bool is_taken(size_t index) const { return index < taken_.size() && taken_[index]; }
    size_t fingerprint_at(size_t index) const;
    const std::set<size_t>& indices_left_for(size_t fingerprint);
    bool is_still_to_come(size_t index);
    bool in_doubt();
    size_t choose(size_t fingerprint);
    void take(size_t index);

    Past past_;
    size_t place_ = 0;
    std::vector<bool> taken_;
    size_t lowest_free_ = 0;
    bool renumbered_ = false;
    /// The earlier indices that no line has taken yet. Made only once a line is out of place.
    std::optional<std::unordered_map<size_t, std::set<size_t>>> left_;

    std::deque<Line> ahead_;
    std::unordered_map<size_t, size_t> count_ahead_;
    size_t bytes_ahead_ = 0;
};

} // namespace corral::sweep
