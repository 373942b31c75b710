// The node's total for a reader that has only libc: Slurm's energy plugin.
//
// The file is one line, "JOULES WATTS UNTIL": whole joules since the service first ran in this
// boot, whole watts, and the monotonic time in microseconds up to which they can be trusted.
#pragma once

namespace corral::energy {

inline constexpr const char* node_line_file = "node";
inline constexpr const char* node_line_path = "/run/corral-energy/node";

} // namespace corral::energy
