// What the end of a run means for a stored job, and the record of one that ends without a keeper.
#pragma once

#include "job/status.h"
#include "jobs/entry.h"

#include <functional>

namespace corral {

/// A job that takes the node down must not do so for ever: after this many, it is held.
inline constexpr int most_interruptions = 5;

/// Ended, Finished, Interrupted or NotBegun, given the latest record of that id, if there is one.
life::Event judge_run(const Entry& entry, const std::optional<Record>& last);
/// Readies the entry for its next run.
void count_run(Entry& entry);

/// The record of an array, or of a job that never reached a keeper. `name_of` is asked for the
/// users whose names the entry lacks.
Record closing_record(const Entry& entry, Record described,
                      const std::function<std::string(uid_t)>& name_of, Usec now);

/// The entry of a job that gets no row.
Entry unstored_entry(const Status& job, SharedDemand demand);

} // namespace corral
