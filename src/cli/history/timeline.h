// Puts the samples of many steps, on many nodes, on one axis of time. A pure function.
#pragma once

#include "job/record.h"

namespace corral::cli {

/// From `start` to `end`, in at most 64 points, each the sum of the steps' means in its interval.
/// Nothing if no step has samples.
std::optional<Samples> merge_timelines(const std::vector<const Record*>& steps, Usec start,
                                       Usec end);

} // namespace corral::cli
