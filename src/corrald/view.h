// The JSON that shows a job or step that has not ended, or the node.
#pragma once

#include "base/value.h"
#include "job/config.h"
#include "job/status.h"
#include "protocol/replies.h"

namespace corral {

class Node;

/// A copy of all that is shown of it, so that another thread can make the JSON.
struct Shown {
    Status status;
    std::optional<WaitingFields> waiting = {};
};

/// Nothing if it has ended, or its keeper has not answered.
std::optional<Shown> show(Node& node, const Id& id);

/// Stands in for the record of an element that has no job of its own.
Record as_element(Record array, int index);

/// The field names are the keys of the options of the bus's List.
struct Listing {
    std::optional<Id> job;
    bool mine = false;
    bool waiting = true;
    /// For a page: the last job of the one before, and how many jobs to give.
    std::optional<Id> after;
    std::optional<int> limit;
    bool brief = false; ///< Without the fields that are at their defaults.

    static void fields(auto& self, auto&& visit) {
        visit("job_id", self.job);
        visit("mine", self.mine);
        visit("waiting", self.waiting);
        visit("after", self.after);
        visit("limit", self.limit);
        visit("brief", self.brief);
    }
};

/// Each job, followed by its steps. Throws if they are too many for one answer.
std::vector<Shown> show_all(Node& node, const Listing& listing, uid_t caller);

/// Anyone may know whose a job is, and what it holds and uses.
enum class Access { Anyone, Owner };
enum class Verbosity { Whole, Brief };

/// Its record so far, with its phase as `state` and its use read from its cgroup, which blocks a
/// little.
Value view_status(const Shown& shown, const std::string& cgroup_root, Access access,
                  Verbosity verbosity);

/// `limits` are the caller's.
NodeReport view_node(const Node& node, const UserLimits& limits);
/// "2 jobs running, 1 pending".
std::string summarize(const Node& node);

} // namespace corral
