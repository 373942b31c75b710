// The commands that start a relay on another host.
#pragma once

#include <string>
#include <vector>

namespace corral::broadcast {

/// The launcher for --rsh: "ssh", "srun", or a command line that takes a host and a command.
/// `slurm_job` may be empty, if srun is to find the job in the environment.
std::vector<std::string> make_launcher(std::string_view rsh, const std::string& remote_corral,
                                       const std::string& slurm_job);

std::vector<std::string> launch_command(std::vector<std::string> launcher, const std::string& host);

} // namespace corral::broadcast
