#include "topology/gpu.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/text.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <map>
#include <set>

namespace corral {
namespace {

constexpr unsigned character_majors = 512;
constexpr unsigned nvidia_modeset_minor = 254;
constexpr unsigned nvidia_control_minor = 255;

std::vector<std::string> names_in(const std::string& path) {
    const auto directory = Directory::open_if_exists(path);
    return directory ? directory->list() : std::vector<std::string>();
}

/// The value on a file's line "key<separator>value".
std::string value_in(const std::string& path, std::string_view key, char separator) {
    for (const std::string& line : split(read_file(path).value_or(""), '\n'))
        if (const auto [name, value] = cut(line, separator); name == key)
            return std::string(trim(value));
    return {};
}

void add_node(Gpu& gpu, const std::string& root, const std::string& path) {
    struct stat status {};
    if (stat((root + path).c_str(), &status) == 0 && S_ISCHR(status.st_mode))
        gpu.nodes.push_back({path, major(status.st_rdev), minor(status.st_rdev)});
}

Gpu describe(const std::string& root, const std::string& name, GpuVendor vendor,
             const std::string& address, const std::string& node) {
    const std::string device = root + "/sys/bus/pci/devices/" + address;
    Gpu gpu{name,
            vendor,
            address,
            CpuSet::parse(read_file(device + "/local_cpulist").value_or("")),
            {}};
    add_node(gpu, root, node);
    for (const std::string& other : names_in(device + "/drm"))
        if (!gpu.nodes.empty() && other != name)
            add_node(gpu, root, "/dev/dri/" + other);
    return gpu;
}

} // namespace

std::vector<Gpu> discover_gpus(const std::string& root, const std::vector<Gpu>& known) {
    std::map<std::string, std::string> nvidia_address;
    const std::string driver = root + "/proc/driver/nvidia/gpus/";
    for (const std::string& address : names_in(driver)) {
        const auto seen = std::ranges::find(known, address, &Gpu::pci_address);
        nvidia_address[seen != known.end() && seen->vendor == GpuVendor::Nvidia
                           ? seen->name.substr(6)
                           : value_in(driver + address + "/information", "Device Minor", ':')] =
            address;
    }

    std::vector<Gpu> gpus;
    for (const std::string& name : names_in(root + "/dev"))
        if (name.starts_with("nvidia") && to_integer<unsigned>(name.substr(6)))
            gpus.push_back(describe(root, name, GpuVendor::Nvidia, nvidia_address[name.substr(6)],
                                    "/dev/" + name));
    for (const std::string& name : names_in(root + "/sys/class/drm")) {
        const std::string uevent = root + "/sys/class/drm/" + name + "/device/uevent";
        if (name.starts_with("renderD") && value_in(uevent, "DRIVER", '=') == "amdgpu")
            gpus.push_back(describe(root, name, GpuVendor::Amd,
                                    value_in(uevent, "PCI_SLOT_NAME", '='), "/dev/dri/" + name));
    }
    std::erase_if(gpus, [](const Gpu& gpu) { return gpu.nodes.empty(); });
    std::sort(gpus.begin(), gpus.end(), [](const Gpu& a, const Gpu& b) {
        return std::pair(a.name.size(), a.name) < std::pair(b.name.size(), b.name);
    });
    return gpus;
}

std::vector<std::string> devices_allowed(const std::vector<Gpu>& all,
                                         const std::vector<Gpu>& granted) {
    std::set<unsigned> gpu_majors;
    for (const Gpu& gpu : all)
        for (const DeviceNode& node : gpu.nodes)
            gpu_majors.insert(node.major_number);

    std::set<std::string> allowed{"block-*"};
    for (unsigned number = 1; number < character_majors; ++number)
        if (!gpu_majors.contains(number))
            allowed.insert(format("char-{}", number));
    for (const Gpu& gpu : granted) {
        for (const DeviceNode& node : gpu.nodes)
            allowed.insert(format("/dev/char/{}:{}", node.major_number, node.minor_number));
        if (gpu.vendor == GpuVendor::Nvidia)
            for (const unsigned shared : {nvidia_modeset_minor, nvidia_control_minor})
                allowed.insert(format("/dev/char/{}:{}", gpu.nodes.at(0).major_number, shared));
    }
    return {allowed.begin(), allowed.end()};
}

} // namespace corral
