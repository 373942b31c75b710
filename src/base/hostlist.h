// Lists of hosts in Slurm's syntax: "gpu[01-16,20],login1".
#pragma once

#include <string>
#include <vector>

namespace corral {

using Hosts = std::vector<std::string>;

inline constexpr size_t most_hosts = 65536;

/// In the order written, each host once. No name that it gives can be read as a flag, or means
/// anything to a shell.
Hosts expand_hostlist(std::string_view text);

/// Hostlists on any number of lines. "#" starts a comment, and MPI's slot counts are ignored.
Hosts parse_host_file(std::string_view content);

/// The shortest usual form, sorted.
std::string compress_hostlist(const Hosts& hosts);
/// The same, but they keep their order.
std::string compress_in_order(const Hosts& hosts);

} // namespace corral
