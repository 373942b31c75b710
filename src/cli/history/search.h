// Finds the records that a query asks for: the history's, and those of what is still running.
#pragma once

#include "accounting/query.h"
#include "cli/node_client.h"

#include <set>

namespace corral::cli {

struct Search {
    HistoryQuery query;
    /// Leave out the history, or what is alive.
    bool ended = true;
    bool alive = true;
    /// The views' `json` is not wanted.
    bool brief = false;
    /// The phases wanted of what is alive; empty for all.
    std::vector<std::string> phases;

    /// Takes sacct's -s: names like "failed" or "F", with commas between.
    void set_states(const std::string& list);

    /// In the query's order. Gives the cursor after the last record.
    std::string run(NodeClient& node, const NodeClient::EachView& each) const;
    /// The same for any number of ids, which take the place of the query's.
    void run_for(const std::set<Id>& ids, NodeClient& node, const NodeClient::EachView& each) const;
};

} // namespace corral::cli
