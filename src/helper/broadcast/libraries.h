// The shared libraries that a program needs, for --send-libs.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace corral::broadcast {

/// Each library's path, by the name that the loader looks for.
using Libraries = std::map<std::string, std::string>;

/// Leaves out those below the excluded folders. Throws if one is missing on this node too.
Libraries libraries_of(const std::string& program, const std::vector<std::string>& excluded);

} // namespace corral::broadcast
