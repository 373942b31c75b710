// What this machine has to give out, and which limits its kernel can enforce.
#pragma once

#include "queue/pool.h"

namespace corral {

class Machine {
public:
    /// `cgroup_root` is the directory of corral.slice.
    explicit Machine(std::string cgroup_root);

    /// Notices CPUs that went on or off line, and GPUs whose driver has loaded. True on a change.
    bool refresh();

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
    Hardware hardware_;
};

} // namespace corral
