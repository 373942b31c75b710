// How dependencies stand, given what has become of the jobs that they name.
#pragma once

#include "jobs/entry.h"

namespace corral {

/// What has become of a job, or of one element of an array.
struct Fate {
    /// For a whole array, once none of it waits.
    std::optional<Usec> started;
    std::optional<bool> completed; ///< Set once it has ended.
};

/// What dependencies need of a job's last record.
struct EndedJob {
    explicit EndedJob(const Record& last);

    Fate fate;
    /// Only for an array.
    std::optional<IndexSet> completed;
};

/// Moves an open term on, if that fate decides it. True if it did.
bool settle(Term& term, const Fate& fate);
bool settle(Term& term, const EndedJob& ended);

/// Whether each element of an array has its own standing under that term.
bool is_correlation(const Term& term);

/// Null if there are none.
std::shared_ptr<TermCounts> count_terms(const Dependency& dependency);
/// For a term that was open when they were counted.
void count_settled(TermCounts& counts, const Term& term, bool any);

struct DependencyStanding {
    Standing standing = Standing::Met;
    Usec not_before{};

    auto operator<=>(const DependencyStanding&) const = default;
};

/// Of the counted terms. Nothing if there are none.
std::optional<DependencyStanding> counted_standing(const TermCounts& counts, bool any);

} // namespace corral
