// Makes whole jobs and steps of Slurm's from what each node recorded. Touches no machine.
//
// Each result has Slurm's id as `id`, and `partial` says whether some node, member or stretch of
// time is missing.
#pragma once

#include "accounting/slurm_database.h"
#include "cli/history/slurm_id.h"
#include "cli/node_client.h"

namespace corral::cli {

/// Each run of the job and then its steps, or only the step that is asked for; nothing if there is
/// none. Each has the records that it was made of as `parts`. An array or a heterogeneous job has
/// its total first, and then its members.
std::vector<View> merge_slurm_steps(const SlurmId& id, const std::vector<View>& records);

/// The same without steps, from Slurm's database.
std::vector<View> merge_slurm_rows(const SlurmId& id, const std::vector<SlurmsRow>& rows);
View view_of_row(const SlurmsRow& row);
/// Of the runs of one job, in their order. It has the state of the last.
View total_of_runs(const std::vector<View>& runs);

bool is_slurm_total(const View& view);
/// Whether asking more nodes might add to it.
bool lacks_nodes(const View& merged);
/// Leaves out each run of a job but its last.
void keep_latest_runs(std::vector<View>& merged);
/// Why its figures are partial, like "they cover 1 of its 2 nodes"; empty if nothing is missing.
std::string describe_part(const View& merged);

} // namespace corral::cli
