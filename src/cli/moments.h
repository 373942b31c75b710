// Dates and times as people type them, in local time.
#pragma once

#include "base/duration.h"

#include <string_view>

namespace corral::cli {

/// sacct's -S and -E: 2026-03-01[T14:00[:00]], 03/01/26, 14:00, noon, now-2days… A month that is
/// still to come is last year's.
Usec parse_moment(std::string_view text, Usec now);
/// --begin: the same, but a time of day that has passed is tomorrow's, and a date next year's.
Usec parse_future_moment(std::string_view text, Usec now);
/// The start of the local day that is `days` after that of the moment.
Usec midnight(Usec moment, int days = 0);

} // namespace corral::cli
