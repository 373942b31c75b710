// The node's GPUs, and the device policy that shuts a unit out of some of them.
#pragma once

#include "base/cpu_set.h"

#include <array>

namespace corral {

enum class GpuVendor { Nvidia, Amd };

constexpr auto names_of(GpuVendor) {
    return std::to_array<std::string_view>({"nvidia", "amd"});
}

struct DeviceNode {
    std::string path;
    unsigned major_number = 0;
    unsigned minor_number = 0;

    static void fields(auto& self, auto&& visit) {
        visit("path", self.path);
        visit("major", self.major_number);
        visit("minor", self.minor_number);
    }
};

struct Gpu {
    std::string name; ///< Of its main device node: "nvidia0", "renderD128".
    GpuVendor vendor = GpuVendor::Nvidia;
    std::string pci_address; ///< Empty if the driver does not tell.
    CpuSet near_cpus;
    std::vector<DeviceNode> nodes;

    bool operator==(const Gpu& other) const { return name == other.name; }

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("vendor", self.vendor);
        visit("pci_address", self.pci_address);
        visit("near_cpus", self.near_cpus);
        visit("nodes", self.nodes);
    }
};

/// Looks in `root`'s /dev, /proc and /sys. NVIDIA's driver, which can block, is not asked again
/// about a GPU that is `known`.
std::vector<Gpu> discover_gpus(const std::string& root = {}, const std::vector<Gpu>& known = {});

/// DeviceAllow= can only allow, so this lists every device there could be but the other GPUs.
std::vector<std::string> devices_allowed(const std::vector<Gpu>& all,
                                         const std::vector<Gpu>& granted);

} // namespace corral
