// Colours the name of a state by how good it is.
#pragma once

#include <string>

namespace corral::cli {

/// For stdout: in colour only if that is a terminal that has colours, and NO_COLOR is not set.
std::string coloured(std::string_view state);

} // namespace corral::cli
