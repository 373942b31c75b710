// The variables that the user would have after a fresh login.
#pragma once

#include <string>
#include <vector>

namespace corral::cli {

/// NAME=value strings. It runs the user's login shell, and throws if that fails.
std::vector<std::string> login_environment();

} // namespace corral::cli
