// Starts a program that shares nothing with this one but its environment and folder.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

namespace corral::cli {

/// In a session of its own, with no signal blocked or ignored, and with those descriptors as its
/// stdin, stdout and stderr. The first word is the program's path.
pid_t spawn_apart(const std::vector<std::string>& words, const std::array<int, 3>& streams);

} // namespace corral::cli
