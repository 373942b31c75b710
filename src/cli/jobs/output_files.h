// Opens the files that a job has written, as its user.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace corral::cli {

/// Root does not open a path that a user chose. There is no way back.
void give_up_root_for(uid_t uid);

/// Each as a terminal would be left with it. None unless it is a regular file that can be read.
std::vector<std::string> last_lines_of(const std::string& path, size_t count);
/// Only to a regular file that is still there.
void append_to_log(const std::string& path, std::string_view text);

} // namespace corral::cli
