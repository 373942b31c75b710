// The columns of corral acct: sacct's by their names, and every field of the record by its own.
#pragma once

#include "cli/column.h"
#include "cli/node_client.h"

namespace corral::cli {

/// From a list like "JobID,JobName%10,oom_kills", in any case. A cell is empty where its figure
/// was not measured.
Columns<View> parse_columns(const std::string& list);
std::vector<std::string> column_names();

} // namespace corral::cli
