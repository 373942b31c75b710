// What users are shown of the node.
#pragma once

#include "protocol/replies.h"

namespace corral {

class Node;

/// With the limits of that user.
NodeReport view_node(Node& node, uid_t uid);
/// One line: "3 jobs running, 1 pending".
std::string summarize(const Node& node);

} // namespace corral
