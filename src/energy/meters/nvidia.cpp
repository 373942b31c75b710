// NVIDIA GPUs, through the driver's NVML library if it is installed.
#include "base/error.h"
#include "energy/meter.h"

#include <dlfcn.h>

#include <memory>

namespace corral::energy {
namespace {

// NVML's interface, declared here so that building needs no part of CUDA.
using Device = struct OpaqueDevice*;
struct PciInfo {
    char legacy_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char id[32];
};
struct Utilization {
    unsigned gpu, memory;
};
struct Memory {
    unsigned long long total, free, used;
};
struct MemoryWithReserve {
    unsigned version = sizeof(MemoryWithReserve) | 2U << 24;
    unsigned long long total = 0, reserved = 0, free = 0, used = 0;
};
constexpr int success = 0;
constexpr int not_supported = 3;
constexpr int function_not_found = 13;

/// The library stays loaded for good: it may have left threads and pointers behind.
class Nvml {
public:
    Nvml() : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE)) {
        if (!library_)
            fail(ErrorKind::NotFound, "cannot load libnvidia-ml.so.1");
        require("nvmlInit_v2");
    }
    Nvml(const Nvml&) = delete;
    Nvml& operator=(const Nvml&) = delete;
    ~Nvml() { call("nvmlShutdown"); }

    template <class... Args>
    int call(const char* name, Args... args) const {
        const auto function = reinterpret_cast<int (*)(Args...)>(dlsym(library_, name));
        return function ? function(args...) : function_not_found;
    }

    template <class... Args>
    void require(const char* name, Args... args) const {
        check_status(name, call(name, args...));
    }

    void check_status(const char* name, int status) const {
        if (status == success)
            return;
        const auto describe =
            reinterpret_cast<const char* (*)(int)>(dlsym(library_, "nvmlErrorString"));
        fail(ErrorKind::Unavailable, "{}: {}", name, describe ? describe(status) : "failed");
    }

private:
    void* library_;
};

Reading read_gpu(const Nvml& nvml, Device device) {
    Reading reading;
    const char* const get_energy = "nvmlDeviceGetTotalEnergyConsumption";
    unsigned long long millijoules = 0;
    const int status = nvml.call(get_energy, device, &millijoules);
    if (status == not_supported || status == function_not_found) {
        // Before Volta there is no counter.
        unsigned milliwatts = 0;
        nvml.require("nvmlDeviceGetPowerUsage", device, &milliwatts);
        reading.watts = milliwatts / 1e3;
    } else {
        nvml.check_status(get_energy, status);
        reading.joules = static_cast<double>(millijoules) / 1e3;
    }
    // A GPU that is split by MIG refuses these two.
    if (Utilization busy{}; nvml.call("nvmlDeviceGetUtilizationRates", device, &busy) == success)
        reading.gpu_busy_percent = busy.gpu;
    // Versions of the driver differ on whether `used` includes what it reserves for itself.
    if (MemoryWithReserve parts; nvml.call("nvmlDeviceGetMemoryInfo_v2", device, &parts) == success)
        reading.gpu_memory = Bytes(static_cast<int64_t>(parts.total - parts.free - parts.reserved));
    else if (Memory memory{}; nvml.call("nvmlDeviceGetMemoryInfo", device, &memory) == success)
        reading.gpu_memory = Bytes(static_cast<int64_t>(memory.used));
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
        // One broken GPU is shown as such, and hides no other.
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
    return {{"nvidia", 110, "nvidia", find_gpus, false}};
}

} // namespace corral::energy
