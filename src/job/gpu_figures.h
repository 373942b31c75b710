// What a record says of the use of its GPUs.
#pragma once

#include "base/bytes.h"

#include <optional>
#include <string>

namespace corral {

struct GpuFigures {
    // Only shares have these three.
    std::optional<Bytes> memory_limit;
    /// As a part of one card.
    std::optional<double> share;
    /// "watchdog", or "none" if the driver never said what its processes had.
    std::optional<std::string> confinement;

    /// The mean over its GPUs and its time.
    std::optional<double> busy_percent;
    /// The highest sample, of all its GPUs together; and what those cards have in all.
    std::optional<Bytes> memory_peak;
    std::optional<Bytes> memory_total;
    /// Those on which it was ever seen to compute.
    std::optional<int> used;

    bool has_overrun() const { return memory_limit && memory_peak > memory_limit; }

    static void fields(auto& self, auto&& visit) {
        visit("gpu_busy_percent", self.busy_percent);
        visit("gpu_memory_peak_bytes", self.memory_peak);
        visit("gpu_memory_limit_bytes", self.memory_limit);
        visit("gpu_memory_total_bytes", self.memory_total);
        visit("gpu_share", self.share);
        visit("gpu_confinement", self.confinement);
        visit("gpus_used", self.used);
    }
};

} // namespace corral
