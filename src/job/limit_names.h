// The limits of a process that its job inherits.
#pragma once

#include <sys/resource.h>

#include <array>
#include <string_view>

namespace corral {

/// As limits.conf(5) names them, in the kernel's order.
inline constexpr std::array<std::string_view, RLIM_NLIMITS> limit_names{
    "cpu",     "fsize", "data",  "stack",      "core",     "rss",  "nproc",  "nofile",
    "memlock", "as",    "locks", "sigpending", "msgqueue", "nice", "rtprio", "rttime"};

} // namespace corral
