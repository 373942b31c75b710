#include "gpus/device_files.h"

#include "base/directory.h"
#include "base/format.h"
#include "base/text.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

namespace corral {
namespace {

void add_drm_node(std::vector<DeviceNode>& nodes, const std::string& root,
                  const std::string& name) {
    const std::string path = "/dev/dri/" + name;
    struct stat status {};
    if (stat((root + path).c_str(), &status) == 0 && S_ISCHR(status.st_mode))
        nodes.push_back({path, major(status.st_rdev), minor(status.st_rdev)});
}

std::string pci_device(const std::string& root, const std::string& address) {
    return root + "/sys/bus/pci/devices/" + address;
}

Gpu card_at(const std::string& root, std::string name, GpuVendor vendor,
            const std::string& address) {
    return {std::move(name), vendor, address,
            CpuSet::parse(read_file(pci_device(root, address) + "/local_cpulist").value_or(""))};
}

} // namespace

Gpu nvidia_card(const std::string& root, unsigned minor_number, const std::string& pci_address) {
    Gpu gpu = card_at(root, format("nvidia{}", minor_number), GpuVendor::Nvidia, pci_address);
    gpu.nodes.push_back({"/dev/" + gpu.name, nvidia_major, minor_number});
    for (const std::string& name : names_in(pci_device(root, pci_address) + "/drm"))
        add_drm_node(gpu.nodes, root, name);
    return gpu;
}

Gpu amd_card(const std::string& root, const std::string& render_node,
             const std::string& pci_address) {
    Gpu gpu = card_at(root, render_node, GpuVendor::Amd, pci_address);
    add_drm_node(gpu.nodes, root, render_node);
    for (const std::string& name : names_in(root + "/sys/class/drm/" + render_node + "/device/drm"))
        if (!gpu.nodes.empty() && name != render_node)
            add_drm_node(gpu.nodes, root, name);
    return gpu;
}

GpuDeviceFiles list_gpu_device_files(const std::string& root) {
    GpuDeviceFiles files;
    for (const std::string& name : names_in(root + "/dev", "nvidia"))
        if (const auto number = to_integer<unsigned>(name.substr(6)))
            files.cards.push_back(nvidia_card(root, *number, ""));
    for (const std::string& name : names_in(root + "/dev/dri")) {
        const std::string uevent = root + "/sys/class/drm/" + name + "/device/uevent";
        const std::string driver = fact_in(uevent, "DRIVER=");
        if (driver == "amdgpu" && name.starts_with("renderD"))
            files.cards.push_back(amd_card(root, name, fact_in(uevent, "PCI_SLOT_NAME=")));
        // The nodes of an MI300's partitions have no driver of their own.
        else if (!driver.empty() && driver != "amdgpu" && driver != "nvidia")
            add_drm_node(files.displays, root, name);
    }
    std::erase_if(files.cards, [](const Gpu& gpu) { return gpu.nodes.empty(); });
    return files;
}

} // namespace corral
