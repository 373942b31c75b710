// Values as Slurm's commands spell them.
#pragma once

#include "cli/moments.h"
#include "job/request.h"

namespace corral::cli {

/// The words of an #SBATCH line, up to a comment, with quotes and backslashes taken off. Nothing is
/// expanded. --export keeps the quotes around a value, which hide its commas.
std::vector<std::string> words_of_line(std::string_view line);

/// --time: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S, or a span like 90s. 0 and "infinite" are unlimited.
Usec parse_time_limit(std::string_view text);
/// --signal: [B:]SIGNAL[@SECONDS].
Warning parse_warning(std::string_view text);
int parse_nice(std::string_view text);

/// [D-]HH:MM:SS.
std::string format_clock(Usec duration);

} // namespace corral::cli
