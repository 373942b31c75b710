// The JSON that shows a running job or step, or the node.
#pragma once

#include "base/value.h"
#include "job/status.h"

namespace corral {

class Node;

/// Its record so far, with its phase as `state` and its use read from its cgroup, which blocks a
/// little. Without `in_full`, only what anyone may know: that it is there, and what it holds.
Value view_status(const Status& status, const std::string& cgroup_root, bool in_full);

Value view_node(const Node& node);
/// "2 jobs running, 1 pending".
std::string summarize(const Node& node);

} // namespace corral
