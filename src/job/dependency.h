// What a job waits for of other jobs, in sbatch's syntax.
#pragma once

#include "base/duration.h"
#include "base/enum_names.h"
#include "job/id.h"
#include "job/index_set.h"

namespace corral {

/// From the best to the worst.
enum class Standing { Met, Open, Failed };

constexpr auto names_of(Standing) {
    return std::to_array<std::string_view>({"met", "unfulfilled", "failed"});
}

/// One condition on one other job.
struct Term {
    enum class Kind { After, AfterOk, AfterNotOk, AfterAny, AfterCorr, Singleton };

    Kind kind = Kind::AfterAny;
    std::optional<Id> job = {};    ///< Singleton has none.
    std::optional<int> index = {}; ///< To name one element of an array.
    Usec delay{};                  ///< After: how long after that job's start.

    Standing standing = Standing::Open;
    Usec not_before{}; ///< After, once it is met.
    /// AfterCorr, once it has failed: the elements whose counterpart did complete.
    IndexSet passed = {};

    static void fields(auto& self, auto&& visit) {
        visit("kind", self.kind);
        visit("job", self.job);
        visit("index", self.index);
        visit("delay_usec", self.delay);
        visit("standing", self.standing);
        visit("not_before_usec", self.not_before);
        visit("passed", self.passed);
    }
};

constexpr auto names_of(Term::Kind) {
    return std::to_array<std::string_view>(
        {"after", "afterok", "afternotok", "afterany", "aftercorr", "singleton"});
}

struct Dependency {
    static constexpr size_t most_terms = 10'000;
    /// Each is asked for every element.
    static constexpr long most_correlations = 100;

    /// "afterok:41:42,after:43+10", where ":" and "," mean all; or with "?" between, any.
    static Dependency parse(std::string_view text);
    /// As it would be typed. `standings` adds how each stands, and leaves out those that are met.
    /// It ends in "…" once it has `longest` bytes.
    std::string describe(bool standings, size_t longest = SIZE_MAX) const;

    std::vector<Term> terms;
    bool any = false;

    static void fields(auto& self, auto&& visit) {
        visit("terms", self.terms);
        visit("any", self.any);
    }
};

} // namespace corral
