// A set of an array's indices. It is kept as ranges, so a million of them take a few bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace corral {

class IndexSet {
public:
    static constexpr int64_t capacity = 4'000'001;

    /// "1-5,8,10-20:2", in any order. An empty text is the empty set.
    static IndexSet parse(std::string_view text);
    std::string text() const;

    bool empty() const { return runs_.empty(); }
    int64_t size() const;
    bool has(int index) const;
    /// The lowest and the highest. The set must not be empty.
    int front() const { return runs_.front().first; }
    int back() const { return runs_.back().last; }

    void insert(int index);
    void erase(int index);

    friend IndexSet operator&(const IndexSet& a, const IndexSet& b) {
        return merge(a, b, {.both = true});
    }
    friend IndexSet operator|(const IndexSet& a, const IndexSet& b) {
        return merge(a, b, {true, true, true});
    }
    friend IndexSet operator-(const IndexSet& a, const IndexSet& b) {
        return merge(a, b, {.only_first = true});
    }

    /// Those that pass the test, which is called for every one.
    template <class Test>
    IndexSet where(Test test) const {
        IndexSet passed;
        for (const Run& run : runs_)
            for (int64_t index = run.first; index <= run.last; index += run.step)
                if (test(static_cast<int>(index)))
                    passed.insert(static_cast<int>(index));
        return passed;
    }

private:
    /// Its last is a member. Runs are in order, and none begins inside another.
    struct Run {
        int first;
        int last;
        int step;

        int64_t count() const { return (last - first) / step + int64_t{1}; }
        /// Its members from `low` to `high`, which may be none.
        std::optional<Run> within(int64_t low, int64_t high) const;
    };
    /// Which members a merge keeps.
    struct Kept {
        bool only_first = false;
        bool only_second = false;
        bool both = false;
    };
    static IndexSet merge(const IndexSet& first, const IndexSet& second, Kept kept);
    void merge_runs(std::optional<Run> first, std::optional<Run> second, int64_t span, Kept kept);
    /// It must lie above all that is there.
    void append(const Run& run);
    static Run parse_run(std::string_view text);
    /// Takes the index out of the span of any run, and gives the place that it would have.
    size_t open_gap(int index);
    void join_to_next(size_t at);

    std::vector<Run> runs_;
};

/// --array.
struct ArraySpec {
    /// Indices, and then perhaps "%N".
    static ArraySpec parse(std::string_view text);

    IndexSet indices;
    std::optional<int> most_at_once;
};

} // namespace corral
