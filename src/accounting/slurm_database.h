// Slurm's own database, through sacct and sacctmgr. A job's summary is its AdminComment there.
// Every call blocks, for half a minute at the most.
#pragma once

#include "accounting/slurm_summary.h"

namespace corral {

struct SlurmsRow {
    Record record; ///< With no figures, and with `node` as a hostlist.
    bool ended = false;
    std::string admin_comment;
};

/// The job, or the members of an array or a heterogeneous job; as far as the caller may see them.
/// `job` is as sacct takes it. Throws Unsupported if there is no sacct.
std::vector<SlurmsRow> read_slurms_rows(const std::string& job);
/// That of the first row. Apart, since it is the one field that may hold any byte.
std::string read_slurms_name(const std::string& job);
/// Throws Unavailable if it may work later, as before slurmdbd has heard of the job's end.
/// It never replaces a comment that is someone else's.
void store_slurm_summary(const std::string& raw_job_id, const SlurmSummary& summary);

} // namespace corral
