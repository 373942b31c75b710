// The hwmon drivers that measure power: ACPI, NVIDIA Grace, IBM AEM, and AMD's CPUs and GPUs.
#include "base/error.h"
#include "base/text.h"
#include "energy/sysfs.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace corral::energy {
namespace {

std::string resolved(const std::string& path) {
    const std::unique_ptr<char, void (*)(void*)> target(realpath(path.c_str(), nullptr), std::free);
    return target ? target.get() : path;
}

/// The directories that hold a driver's files, in an order that does not depend on hwmon's numbers.
std::vector<std::string> devices_of(const Settings& settings, std::string_view driver) {
    const std::string hwmon = settings.sysfs + "/class/hwmon/";
    std::vector<std::string> devices;
    for (const std::string& entry : names_in(hwmon, "hwmon")) {
        // Older drivers keep their files in the parent device.
        for (const std::string& directory : {hwmon + entry + "/device", hwmon + entry}) {
            if (text_in(directory + "/name") == driver) {
                devices.push_back(resolved(directory));
                break;
            }
        }
    }
    std::sort(devices.begin(), devices.end());
    return devices;
}

std::vector<Meter> at_least_one(std::vector<Meter> meters, const char* what) {
    if (meters.empty())
        fail(ErrorKind::NotFound, "no {}", what);
    return meters;
}

struct GraceLevel {
    std::string level; ///< "module", "grace", "cpu" or "sysio".
    std::string socket;
};

/// Grace names its ACPI meters like "Module Power Socket 0", or "Total Power in uW socket 0".
std::optional<GraceLevel> grace_level(const std::string& device) {
    const auto label = words(lowercase(text_in(device + "/power1_oem_info")));
    if (label.size() == 4 && label[1] == "power" && label[2] == "socket")
        return GraceLevel{label[0], label[3]};
    if (label.size() == 6 && label[0] == "total" && label[1] == "power" && label[4] == "socket")
        return GraceLevel{"grace", label[5]};
    return std::nullopt;
}

/// A mean over minutes would charge each job for what ran before it, so such meters rank last.
std::vector<Meter> find_acpi(const Settings& settings, bool slow) {
    constexpr double longest_quick_mean_ms = 30'000;
    const std::vector<std::string> devices = devices_of(settings, "power_meter");
    std::vector<Meter> meters;
    for (const std::string& device : devices) {
        if (grace_level(device) || !sysfs::exists(device + "/power1_average") ||
            slow !=
                (sysfs::number_if_any(device + "/power1_average_interval") > longest_quick_mean_ms))
            continue;
        // Of several, nothing says what each one covers.
        const Scope scope = devices.size() == 1 ? Scope::Node : Scope::Detail;
        meters.push_back(sysfs::power_meter(
            {format("acpi{}{}", slow ? "_slow" : "", meters.size()), scope, most_node_watts},
            device + "/power1_average"));
    }
    return at_least_one(std::move(meters), slow ? "ACPI power meter with a mean over more than 30 s"
                                                : "ACPI power meter in hwmon");
}

/// A module holds a socket and its GPU; a socket holds the CPU and SysIO rails.
std::vector<Meter> find_grace(const Settings& settings, bool modules) {
    std::vector<Meter> meters;
    for (const std::string& device : devices_of(settings, "power_meter")) {
        const auto grace = grace_level(device);
        if (!grace || (grace->level == "module") != modules)
            continue;
        const bool socket = grace->level == "grace";
        const Scope scope = modules ? Scope::Node : socket ? Scope::Processors : Scope::Detail;
        const std::string name =
            format("grace_{}{}", socket ? "socket" : grace->level, grace->socket);
        meters.push_back(
            sysfs::power_meter({name, scope, most_node_watts}, device + "/power1_average"));
    }
    return at_least_one(std::move(meters),
                        modules ? "Grace module in hwmon" : "Grace socket in hwmon");
}

/// Only the energy files are read: a read of the power sleeps for a second.
std::vector<Meter> find_ibmaem(const Settings& settings) {
    const std::string platform = settings.sysfs + "/devices/platform/";
    std::vector<Meter> meters;
    for (const std::string& device : names_in(platform, "aem.")) {
        for (const std::string& file : names_in(platform + device, "energy")) {
            const Scope scope = meters.empty() ? Scope::Node : Scope::Detail;
            const std::string name = format("ibm{}_{}", device, cut(file, '_').first);
            meters.push_back(sysfs::energy_meter({name, scope, most_node_watts},
                                                 platform + device + "/" + file));
        }
    }
    return at_least_one(std::move(meters), "aem platform device");
}

std::vector<Meter> find_amd_sockets(const Settings& settings) {
    std::vector<Meter> meters;
    for (const std::string& device : devices_of(settings, "amd_energy")) {
        for (const std::string& file : names_in(device, "energy")) {
            const std::string label = file.ends_with("_label") ? text_in(device + "/" + file) : "";
            if (label.starts_with("Esocket"))
                meters.push_back(sysfs::energy_meter(
                    {"amd_" + label.substr(1), Scope::Processors, most_package_watts},
                    format("{}/{}_input", device, cut(file, '_').first)));
        }
    }
    return at_least_one(std::move(meters), "amd_energy socket in hwmon");
}

double amd_watts(const std::string& hwmon) {
    const std::optional<double> average = sysfs::number_if_any(hwmon + "/power1_average");
    return (average ? *average : sysfs::number(hwmon + "/power1_input")) / 1e6;
}

/// One die of an MI250 gives the power of both, and the other 0 or an error. Each gets half.
double watts_of_die(const std::string& first, const std::string& second) {
    return amd_watts(sysfs::number_if_any(second + "/power1_average") > 0 ? second : first) / 2;
}

Reading read_amd_gpu(const std::string& hwmon, double watts) {
    Reading reading{{}, watts};
    // The card's use and memory are not those of the job that holds one of its partitions.
    if (const std::string mode = text_in(hwmon + "/device/current_compute_partition");
        !mode.empty() && mode != "SPX")
        return reading;
    reading.gpu_busy_percent = sysfs::number_if_any(hwmon + "/device/gpu_busy_percent");
    if (const auto used = sysfs::number_if_any(hwmon + "/device/mem_info_vram_used");
        used && *used < static_cast<double>(pebibyte.count()))
        reading.gpu_memory = Bytes(static_cast<int64_t>(*used));
    return reading;
}

std::vector<Meter> find_amd_gpus(const Settings& settings) {
    std::vector<Meter> meters;
    const auto add = [&](const std::string& hwmon, const std::function<double()>& watts) {
        const std::string address = split(resolved(hwmon + "/device"), '/').back();
        // Only an APU has a north bridge voltage, and its power includes the CPU's.
        const Scope scope = sysfs::exists(hwmon + "/in1_input") ? Scope::Detail : Scope::Gpu;
        const bool is_mi300a = text_in(hwmon + "/device/device") == "0x74a0";
        meters.push_back({{"amdgpu_" + address, scope, most_gpu_watts, 0, address, is_mi300a},
                          [hwmon, watts] { return read_amd_gpu(hwmon, watts()); }});
    };
    const auto is_die = [](const std::string& hwmon) {
        const std::string id = text_in(hwmon + "/device/device");
        return id == "0x7408" || id == "0x740c";
    };
    const std::vector<std::string> found = devices_of(settings, "amdgpu");
    for (size_t index = 0; index < found.size(); ++index) {
        const std::string& hwmon = found[index];
        // The dies of a module are neighbours on the bus.
        if (is_die(hwmon) && index + 1 < found.size() && is_die(found[index + 1])) {
            const std::string& second = found[++index];
            for (const std::string& die : {hwmon, second})
                add(die, [hwmon, second] { return watts_of_die(hwmon, second); });
        } else if (sysfs::exists(hwmon + "/power1_average") ||
                   sysfs::exists(hwmon + "/power1_input")) {
            add(hwmon, [hwmon] { return amd_watts(hwmon); });
        }
    }
    return at_least_one(std::move(meters), "amdgpu in hwmon");
}

} // namespace

std::vector<MeterKind> hwmon_kinds(const std::string&) {
    return {
        {"ibmaem", 30, "ibmaem", find_ibmaem},
        {"acpi", 50, "acpi", [](const Settings& given) { return find_acpi(given, false); }},
        {"grace-module", 70, "acpi", [](const Settings& given) { return find_grace(given, true); }},
        {"grace", 80, "acpi", [](const Settings& given) { return find_grace(given, false); }},
        {"amd", 100, "amd", find_amd_sockets},
        {"acpi-slow", 105, "acpi", [](const Settings& given) { return find_acpi(given, true); }},
        {"amdgpu", 120, "amdgpu", find_amd_gpus},
    };
}

} // namespace corral::energy
