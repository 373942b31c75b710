// Values as Slurm's commands spell them.
#pragma once

#include "job/request.h"

namespace corral::cli {

/// --time: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S, or a span like 90s. 0 and "infinite" are unlimited.
Usec parse_time_limit(std::string_view text);
/// --signal: [B:]SIGNAL[@SECONDS].
Warning parse_warning(std::string_view text);
/// sacct's -S and -E, in local time: 2026-03-01[T14:00[:00]], 14:00, today, now-2days and so on.
Usec parse_moment(std::string_view text, Usec now);
/// --begin: the same, and noon, fika, teatime and "6pm". A time of day that has passed is
/// tomorrow's.
Usec parse_future_moment(std::string_view text, Usec now);
int parse_nice(std::string_view text);
/// The start of the local day that is `days` after that of the moment.
Usec midnight(Usec moment, int days = 0);

/// --export: ALL, NONE, NAME and NAME=value, with commas between. Fills in the environment.
void apply_export(std::string_view text, const std::vector<std::string>& own, Context& context);

/// [D-]HH:MM:SS.
std::string format_clock(Usec duration);

} // namespace corral::cli
