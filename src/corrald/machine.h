// What this machine has to give out, and which limits its kernel can enforce.
#pragma once

#include "base/value.h"
#include "scheduler/pool.h"

namespace corral {

class Machine {
public:
    /// `cgroup_root` is the directory of corral.slice.
    explicit Machine(std::string cgroup_root);

    /// Notices CPUs that went on or off line, and each new survey of the GPUs. True on a change.
    bool refresh(const NodeConfig& config);

    /// Those of ExcludeGPUs= that named none.
    const std::vector<std::string>& unknown_gpus() const { return unknown_gpus_; }
    const Hardware& hardware() const { return hardware_; }
    const std::string& cgroup_root() const { return cgroup_root_; }
    const std::vector<std::string>& controllers() const { return controllers_; }
    bool has_controller(std::string_view name) const;

private:
    CpuSet usable_cpus() const;

    std::string cgroup_root_;
    std::string parent_cgroup_;
    std::vector<std::string> controllers_;
    CpuSet usable_;
    Value gpus_;
    std::vector<std::string> unknown_gpus_;
    Hardware hardware_;
};

} // namespace corral
