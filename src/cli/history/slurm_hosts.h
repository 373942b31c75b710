// Asks many nodes for their records of one of Slurm's jobs, over ssh, which may ask for nothing.
#pragma once

#include "accounting/query.h"
#include "cli/node_client.h"

namespace corral::cli {

struct HostsAnswer {
    std::vector<View> records;
    std::string error; ///< Empty if it answered.
};

/// One for each host, in their order. No host takes longer than half a minute.
std::vector<HostsAnswer> ask_hosts(const std::vector<std::string>& hosts,
                                   const HistoryQuery& query);

} // namespace corral::cli
