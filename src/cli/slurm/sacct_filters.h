// The filters that only sacct has.
#pragma once

#include "cli/slurm/selection.h"

namespace corral::cli::slurm {

void add_sacct_filters(const Arguments& given, SlurmSelection& selection);

} // namespace corral::cli::slurm
