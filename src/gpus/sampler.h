// Asks the drivers what runs on each GPU. Every call can block.
#pragma once

#include "gpus/nvml.h"

namespace corral {

/// It holds NVIDIA's driver open for as long as it lives.
class GpuSampler {
public:
    /// It looks in `root`'s /proc and /sys. A cgroup's directory begins with `cgroups`.
    GpuSampler(std::string root, std::string cgroups)
        : root_(std::move(root)), cgroups_(std::move(cgroups)) {}

    /// A GPU that does not answer has no figures.
    GpuSample take(const std::vector<Gpu>& gpus);

private:
    GpuSample::Card sample_nvidia(const Gpu& gpu);

    std::string root_;
    std::string cgroups_;
    std::optional<Nvml> nvml_;
    /// By GPU, the driver's time of the last use that has been seen.
    std::map<std::string, uint64_t> seen_;
};

} // namespace corral
