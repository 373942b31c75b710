// What corral doctor says of Slurm's side. It reads files, and asks no daemon of Slurm's.
#pragma once

#include "base/paths.h"
#include "cli/admin/finding.h"

#include <vector>

namespace corral::cli {

/// None on a machine that is no node of Slurm's.
std::vector<Finding> slurm_findings(const Paths& paths);

} // namespace corral::cli
