// The node, its partitions and its licences in Slurm's JSON.
#pragma once

#include "cli/slurm/document.h"
#include "cli/slurm/node_facts.h"

namespace corral::cli::slurm {

Value node_document(const NodeFacts& node);
Value partition_document(const NodeFacts& node, const PartitionReport& partition);
/// sinfo's: the nodes of a partition.
Value info_document(const NodeFacts& node, const PartitionReport& partition);

Value license_document(const LicenseReport& license, int64_t reserved);

} // namespace corral::cli::slurm
