// Values as Slurm's commands spell them.
#pragma once

#include "job/request.h"

namespace corral::cli {

/// The words of an #SBATCH line, up to a comment, with quotes and backslashes taken off. Nothing is
/// expanded. --export keeps the quotes around a value, which hide its commas.
std::vector<std::string> words_of_line(std::string_view line);

/// --time: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S, or a span like 90s. 0 and "infinite" are unlimited.
Usec parse_time_limit(std::string_view text);
/// --signal: [B:]SIGNAL[@SECONDS].
Warning parse_warning(std::string_view text);
/// sacct's -S and -E, in local time: 2026-03-01[T14:00[:00]], 03/01/26, 14:00, noon, now-2days…
Usec parse_moment(std::string_view text, Usec now);
/// --begin: the same, but a time of day that has passed is tomorrow's.
Usec parse_future_moment(std::string_view text, Usec now);
int parse_nice(std::string_view text);
/// The start of the local day that is `days` after that of the moment.
Usec midnight(Usec moment, int days = 0);

/// --export: ALL, NONE, NAME and NAME=value, with commas between. Fills in the environment.
void apply_export(std::string_view text, const std::vector<std::string>& own, Context& context);

/// [D-]HH:MM:SS.
std::string format_clock(Usec duration);

} // namespace corral::cli
