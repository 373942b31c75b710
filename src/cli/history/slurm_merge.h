// Makes whole jobs and steps of Slurm's from what each node recorded. Touches no machine.
//
// Each result has Slurm's id as `id`, and `partial` says whether some node or member is missing.
#pragma once

#include "accounting/slurm_database.h"
#include "cli/history/slurm_id.h"
#include "cli/node_client.h"

namespace corral::cli {

/// Each run of the job and then its steps, or only the step that is asked for; nothing if there is
/// none. Each has the records that it was made of as `parts`. An array or a heterogeneous job has
/// its total first, and then its members.
std::vector<View> merge_slurm_steps(const SlurmId& id, const std::vector<View>& records);

/// The same without steps, from the rows that have a summary.
std::vector<View> merge_slurm_rows(const SlurmId& id, const std::vector<SlurmsRow>& rows);

bool is_slurm_total(const View& view);
/// Leaves out each run of a job but its last.
void keep_latest_runs(std::vector<View>& merged);
/// Like "1 of its 2 nodes"; empty if nothing is missing.
std::string describe_part(const View& merged);

} // namespace corral::cli
