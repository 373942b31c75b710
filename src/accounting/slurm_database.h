// Reads Slurm's own database, through sacct. Every call blocks.
#pragma once

#include "accounting/sacct.h"

namespace corral {

/// Each run of the job, or of the members of an array or a heterogeneous job. `job` is as sacct
/// takes it. Throws Unsupported if there is no sacct.
std::vector<SlurmsRow> read_slurms_rows(const std::string& job);

/// Each run that had ended by now, and that ran or ended in that span. `filters` are flags of
/// sacct's. It asks for some thousand at a time, in the order of their ends.
void read_slurms_span(Usec since, Usec until, const std::vector<std::string>& filters,
                      const std::function<void(SlurmsRow&&)>& each);

} // namespace corral
