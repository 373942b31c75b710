// Stores a run's summary in Slurm's database. Every call blocks.
//
// It is both the run's AdminComment and its SystemComment, where those are free. So it outlasts a
// tool such as jobstats, which replaces the first.
#pragma once

#include "accounting/slurm_summary.h"

namespace corral::slurm {

/// Throws Unavailable if it may work later, as before slurmdbd has heard of the run's end.
/// It never replaces a comment that is someone else's.
void store_summary(const std::string& raw_job_id, const SlurmSummary& summary);
/// Throws Unavailable unless the job's last run has one.
void require_summary(const std::string& raw_job_id);

} // namespace corral::slurm
