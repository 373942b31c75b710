// What corral doctor says of Slurm's side. It reads files, and asks no daemon of Slurm's.
#pragma once

#include "base/paths.h"
#include "cli/admin/finding.h"

#include <vector>

namespace corral::cli {

/// None on a machine that is no node of Slurm's.
std::vector<Finding> slurm_findings(const Paths& paths);
/// Drains the node in Slurm for the first failure. With none, resumes it if that had drained it.
void pass_health_on(const Paths& paths, const std::vector<Finding>& findings);

} // namespace corral::cli
