// NVIDIA GPUs, through the driver's NVML library if it is installed.
#include "base/error.h"
#include "energy/meter.h"
#include "gpus/nvml.h"

#include <memory>

namespace corral::energy {
namespace {

using Device = Nvml::Device;
struct PciInfo {
    char legacy_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char id[32];
};
struct Utilization {
    unsigned gpu, memory;
};

Reading read_gpu(const Nvml& nvml, Device device) {
    Reading reading;
    const char* const get_energy = "nvmlDeviceGetTotalEnergyConsumption";
    unsigned long long millijoules = 0;
    const int status = nvml.call(get_energy, device, &millijoules);
    if (status == Nvml::not_supported || status == Nvml::function_not_found) {
        // Before Volta there is no counter.
        unsigned milliwatts = 0;
        nvml.require("nvmlDeviceGetPowerUsage", device, &milliwatts);
        reading.watts = milliwatts / 1e3;
    } else {
        nvml.check_status(get_energy, status);
        reading.joules = static_cast<double>(millijoules) / 1e3;
    }
    // The card's use and memory are not those of the job that holds one of its instances.
    if (nvml.is_in_mig_mode(device))
        return reading;
    if (Utilization busy{};
        nvml.call("nvmlDeviceGetUtilizationRates", device, &busy) == Nvml::success)
        reading.gpu_busy_percent = busy.gpu;
    if (const auto memory = nvml.memory_of(device))
        reading.gpu_memory = memory->used;
    return reading;
}

Meter meter_of(const std::shared_ptr<Nvml>& nvml, unsigned index) {
    MeterInfo info{format("nvidia{}", index), Scope::Gpu, most_gpu_watts};
    try {
        Device device = nullptr;
        PciInfo pci{};
        nvml->require("nvmlDeviceGetHandleByIndex_v2", index, &device);
        nvml->require("nvmlDeviceGetPciInfo_v3", device, &pci);
        info.pci_address = format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
        return {info, [nvml, device] { return read_gpu(*nvml, device); }};
    } catch (const Error& error) {
        // One broken GPU is shown as such, and hides no other. The next search tries it again.
        return {info, [error]() -> Reading { throw error; }};
    }
}

std::vector<Meter> find_gpus(const Settings&) {
    const auto nvml = std::make_shared<Nvml>();
    unsigned count = 0;
    nvml->require("nvmlDeviceGetCount_v2", &count);
    if (count == 0)
        fail(ErrorKind::NotFound, "NVML lists no GPU");
    std::vector<Meter> meters;
    for (unsigned index = 0; index < count; ++index)
        meters.push_back(meter_of(nvml, index));
    return meters;
}

} // namespace

std::vector<MeterKind> nvidia_kinds(const std::string&) {
    return {{"nvidia", 110, "nvidia", find_gpus}};
}

} // namespace corral::energy
