// The lines that corral report has for a job or step of Slurm's. Pure functions.
#pragma once

#include "cli/node_client.h"

namespace corral::cli {

/// Slurm's state and exit code, the cause, and the nodes with the slowest of them.
std::string describe_slurms(const View& merged);
/// Each run of a job that was requeued, and their total.
std::string describe_runs(const std::vector<View>& runs, const View& total);

} // namespace corral::cli
