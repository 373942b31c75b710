// What /dev and the kernel's device model say of GPUs. Nothing here calls a driver.
#pragma once

#include "topology/gpu.h"

namespace corral {

/// The card with that minor number, whether or not its device file has been made yet.
Gpu nvidia_card(const std::string& root, unsigned minor_number, const std::string& pci_address);
Gpu amd_card(const std::string& root, const std::string& render_node,
             const std::string& pci_address);

struct GpuDeviceFiles {
    std::vector<Gpu> cards;
    /// The DRM devices of other makes, such as a BMC's display.
    std::vector<DeviceNode> displays;
};

GpuDeviceFiles list_gpu_device_files(const std::string& root);

} // namespace corral
