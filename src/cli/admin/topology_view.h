// The node's CPUs and GPUs, with the job on each.
#pragma once

#include "protocol/replies.h"

#include <map>
#include <set>

namespace corral::cli {

/// Who holds each CPU and GPU.
struct Holders {
    explicit Holders(const NodeReport& node);

    CpuSet reserved;
    CpuSet taken;
    Bytes memory;
    std::map<int, std::string> of_cpu;
    std::map<std::string, std::set<Id>> of_gpu;
    /// By GPU, what its shares come to.
    std::map<std::string, Bytes> shared;
    /// By GPU, words on one of its users that is in no job.
    std::map<std::string, std::string> outside;
};

std::string draw_topology(const NodeReport& node);

} // namespace corral::cli
