// Takes rows as they come, and prints their lines in order. It keeps a row's text and not the row;
// of an array's elements not even that, since their lines are made as they are printed.
#pragma once

#include "cli/slurm/layout.h"
#include "cli/slurm/row.h"
#include "cli/table.h"

#include <deque>

namespace corral::cli::slurm {

template <std::derived_from<Row> Subject>
class SortedLines {
public:
    explicit SortedLines(const Layout<Subject>& layout) : layout_(layout) {}

    void add(const Subject& row) {
        add_key(row);
        const size_t start = lines_.size();
        layout_.add_line(row, lines_);
        entries_.back().line = {start, lines_.size() - start};
    }

    /// A line for each of the elements that it stands for.
    void add_elements(Subject row) {
        const std::vector<int> indices = members_of(row.tasks.value());
        Subject& array = arrays_.emplace_back(std::move(row));
        for (const int index : indices) {
            array.narrow_to(index);
            add_key(array);
            entries_.back().line = {arrays_.size() - 1, 0};
            entries_.back().index = index;
        }
    }

    /// Rows of equal keys are in the order of their jobs' ids, and then as they came.
    void print(Printer& out) {
        const auto before = [this](const Entry& one, const Entry& other) {
            const int order = one.key.start == other.key.start
                                  ? 0
                                  : sort_key::compare(one.key.in(keys_), other.key.in(keys_));
            return order != 0 ? order < 0
                              : std::tie(one.job, one.line.start, one.index) <
                                    std::tie(other.job, other.line.start, other.index);
        };
        if (!std::ranges::is_sorted(entries_, before))
            std::ranges::sort(entries_, before);
        std::string line;
        for (const Entry& entry : entries_) {
            if (entry.index >= 0) {
                arrays_[entry.line.start].narrow_to(entry.index);
                line.clear();
                layout_.add_line(arrays_[entry.line.start], line);
            }
            out.add(entry.index >= 0 ? line : entry.line.in(lines_));
        }
    }

private:
    struct Span {
        size_t start = 0;
        size_t size = 0;

        std::string_view in(std::string_view all) const { return all.substr(start, size); }
    };
    struct Entry {
        Span key;
        int64_t job;
        /// For an element, it starts at the place of its array.
        Span line = {};
        int index = -1;
    };

    /// Neighbours mostly have the same, and then share it.
    void add_key(const Subject& row) {
        const std::string key = layout_.key_of(row);
        const bool is_new = entries_.empty() || entries_.back().key.in(keys_) != key;
        entries_.push_back({is_new ? Span{keys_.size(), key.size()} : entries_.back().key,
                            row.record->id.job_number()});
        keys_ += is_new ? std::string_view(key) : "";
    }

    const Layout<Subject>& layout_;
    std::string keys_;
    std::string lines_;
    std::deque<Entry> entries_;
    std::deque<Subject> arrays_;
};

} // namespace corral::cli::slurm
