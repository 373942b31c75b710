// The columns of corral acct: sacct's by their names, and every field of the record by its own.
#pragma once

#include "cli/node_client.h"

namespace corral::cli {

struct Column {
    std::string name;
    bool numeric;
    /// Empty where the figure was not measured.
    std::function<std::string(const View&)> text;
    std::optional<size_t> width = {}; ///< In a table.
};

/// From a list like "JobID,JobName%10,oom_kills", in any case.
std::vector<Column> parse_columns(const std::string& list);
std::vector<std::string> column_names();

} // namespace corral::cli
