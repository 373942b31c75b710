// Decides which of its step's GPUs each task sees.
#pragma once

#include "topology/gpu.h"

namespace corral {

/// --gpu-bind, in srun's syntax.
struct GpuBind {
    enum class Kind { None, Closest, PerTask, Single, List };

    static GpuBind parse(std::string_view text);
    /// Never none, unless the step has none: where ranks outnumber GPUs, it starts over.
    std::vector<Gpu> of_rank(size_t rank, const CpuSet& cpus, const std::vector<Gpu>& step) const;

    Kind kind = Kind::None;
    /// GPUs for each task, or with Single, tasks for each GPU.
    size_t count = 1;
    std::vector<CpuSet> list = {}; ///< By rank: places among the step's GPUs.
};

} // namespace corral
