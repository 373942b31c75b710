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

/// Moves an open term on, if that fate decides it. True if it did.
bool settle(Term& term, const Fate& fate);
/// The same, from the last record of the job that it names.
bool settle(Term& term, const Record& ended);

struct DependencyStanding {
    Standing standing = Standing::Met;
    Usec not_before{};
};

/// All or any of the terms. `judge` gives the standing of each.
template <class Judge>
DependencyStanding combine(const Dependency& dependency, Judge judge) {
    std::optional<DependencyStanding> result;
    const auto key = [](const DependencyStanding& each) {
        return std::pair(each.standing, each.not_before);
    };
    for (const Term& term : dependency.terms) {
        const DependencyStanding own{judge(term), term.not_before};
        if (!result || (dependency.any ? key(own) < key(*result) : key(own) > key(*result)))
            result = own;
    }
    return result.value_or(DependencyStanding());
}

} // namespace corral
