// The jobs of all of a cluster's nodes, from Slurm's database, for corral acct --cluster.
#pragma once

#include "accounting/query.h"
#include "accounting/sacct.h"
#include "cli/history/totals.h"

namespace corral::cli {

Totals::Coverage coverage_of(const SlurmsRow& run);

/// Calls back with each run that has ended and that the query asks for. Then it says on stderr how
/// many of them lack figures.
void search_cluster(const HistoryQuery& query, const std::function<void(const SlurmsRow&)>& each);

} // namespace corral::cli
