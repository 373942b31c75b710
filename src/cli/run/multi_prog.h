// --multi-prog: a file of lines like "1-3 ./worker --part %o", as srun reads it.
#pragma once

#include "job/request.h"

namespace corral::cli {

/// A command for each rank. Without `ntasks`, there are as many as the file names. In its words, %t
/// is the rank and %o the rank's place among those of its line. Throws "line 3: …".
std::vector<std::vector<std::string>> parse_rank_commands(std::string_view text,
                                                          std::optional<int> ntasks);

/// `command` is the file's path, and words to add to each of its commands.
void assign_rank_commands(const std::vector<std::string>& command, Request& request);

} // namespace corral::cli
