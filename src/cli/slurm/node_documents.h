// The node and its partitions in Slurm's JSON.
#pragma once

#include "cli/slurm/document.h"
#include "cli/slurm/node_facts.h"

namespace corral::cli::slurm {

Value node_document(const NodeFacts& node);
Value partition_document(const NodeFacts& node, const std::string& name);
/// sinfo's: the nodes of a partition.
Value info_document(const NodeFacts& node, const std::string& partition);

} // namespace corral::cli::slurm
