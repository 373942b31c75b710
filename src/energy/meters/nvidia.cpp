// NVIDIA GPUs, through the driver's NVML library if it is installed.
#include "base/directory.h"
#include "base/error.h"
#include "energy/books.h"
#include "energy/meter.h"
#include "gpus/nvml.h"
#include "spool/drain.h"

#include <unistd.h>

#include <memory>

namespace corral::energy {
namespace {

using Device = Nvml::Device;
struct PciInfo {
    char legacy_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char id[32];
};

/// NVIDIA resets a card, or changes its MIG mode, only while no program has its driver open. An
/// administrator drains the node for that, so the driver is let go once the last job has ended.
class Driver {
public:
    const Nvml& open() {
        if (access((paths_.state + "/" + Drain::in_force).c_str(), F_OK) == 0 &&
            names_in(books_path(paths_) + "/accounts").empty()) {
            nvml_.reset();
            fail(ErrorKind::Busy, "it is left alone while the node is drained");
        }
        return nvml_ ? *nvml_ : nvml_.emplace();
    }

private:
    Paths paths_{Mode::System};
    std::optional<Nvml> nvml_;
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
    reading.gpu_busy_percent = nvml.busy_percent(device);
    if (const auto memory = nvml.memory_of(device))
        reading.gpu_memory = memory->used;
    return reading;
}

Device device_at(const Nvml& nvml, unsigned index) {
    Device device = nullptr;
    nvml.require("nvmlDeviceGetHandleByIndex_v2", index, &device);
    return device;
}

Meter meter_of(const std::shared_ptr<Driver>& driver, unsigned index) {
    MeterInfo info{format("nvidia{}", index), Scope::Gpu, most_gpu_watts};
    try {
        PciInfo pci{};
        const Nvml& nvml = driver->open();
        nvml.require("nvmlDeviceGetPciInfo_v3", device_at(nvml, index), &pci);
        info.pci_address = format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
        return {info, [driver, index] {
                    const Nvml& opened = driver->open();
                    return read_gpu(opened, device_at(opened, index));
                }};
    } catch (const Error& error) {
        // One broken GPU is shown as such, and hides no other. The next search tries it again.
        return {info, [error]() -> Reading { throw error; }};
    }
}

std::vector<Meter> find_gpus(const Settings&) {
    const auto driver = std::make_shared<Driver>();
    unsigned count = 0;
    driver->open().require("nvmlDeviceGetCount_v2", &count);
    if (count == 0)
        fail(ErrorKind::NotFound, "NVML lists no GPU");
    std::vector<Meter> meters;
    for (unsigned index = 0; index < count; ++index)
        meters.push_back(meter_of(driver, index));
    return meters;
}

} // namespace

std::vector<MeterKind> nvidia_kinds(const std::string&) {
    return {{"nvidia", 110, "nvidia", find_gpus}};
}

} // namespace corral::energy
