#include "gpus/nvml.h"

#include "base/error.h"

#include <dlfcn.h>

#include <algorithm>
#include <utility>

namespace corral {

// The library stays loaded for good: it may have left threads and pointers behind.
Nvml::Nvml() : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE)) {
    if (!library_)
        fail(ErrorKind::NotFound, "cannot load libnvidia-ml.so.1");
    require("nvmlInit_v2");
}

void* Nvml::find(const char* name) const {
    return dlsym(library_, name);
}

void Nvml::check_status(const char* name, int status) const {
    if (status == success)
        return;
    const auto describe = reinterpret_cast<const char* (*)(int)>(find("nvmlErrorString"));
    fail(ErrorKind::Unavailable, "{}: {}", name, describe ? describe(status) : "failed");
}

bool Nvml::is_in_mig_mode(Device device) const {
    unsigned current = 0;
    unsigned pending = 0;
    return call("nvmlDeviceGetMigMode", device, &current, &pending) == success && current == 1;
}

std::optional<Nvml::Memory> Nvml::memory_of(Device device) const {
    using Count = unsigned long long;
    struct Second {
        unsigned version = sizeof(Second) | 2U << 24;
        Count total = 0, reserved = 0, free = 0, used = 0;
    };
    struct First {
        Count total = 0, free = 0, used = 0;
    };
    const auto bytes = [](Count count) { return Bytes(static_cast<int64_t>(count)); };
    // Versions of the driver differ on whether `used` includes the reserve.
    if (Second all; call("nvmlDeviceGetMemoryInfo_v2", device, &all) == success)
        return Memory{bytes(all.total), bytes(all.total - all.free - all.reserved),
                      bytes(all.reserved)};
    if (First all; call("nvmlDeviceGetMemoryInfo", device, &all) == success)
        return Memory{bytes(all.total), bytes(all.used)};
    return std::nullopt;
}

std::optional<double> Nvml::busy_percent(Device device) const {
    struct {
        unsigned gpu, memory;
    } busy{};
    return call("nvmlDeviceGetUtilizationRates", device, &busy) == success
               ? std::optional<double>(busy.gpu)
               : std::nullopt;
}

/// The library says how many there are, if it is given too little room.
template <class Item>
int Nvml::list(std::vector<Item>& items, auto&& ask) const {
    constexpr unsigned most_items = 1 << 16;
    for (unsigned count = 256;; count = 2 * std::max(count, static_cast<unsigned>(items.size()))) {
        items.assign(count, {});
        const int status = ask(&count, items.data());
        if (status != insufficient_size || items.size() >= most_items) {
            items.resize(status == success ? std::min<size_t>(count, items.size()) : 0);
            return status;
        }
    }
}

std::optional<std::vector<GpuSample::Process>> Nvml::processes_on(Device device, Work work) const {
    struct Listed {
        unsigned pid;
        unsigned long long memory;
        unsigned gpu_instance, compute_instance;
    };
    const char* const function = work == Work::Compute ? "nvmlDeviceGetComputeRunningProcesses_v2"
                                                       : "nvmlDeviceGetGraphicsRunningProcesses_v2";
    std::vector<Listed> listed;
    if (list(listed, [&](unsigned* count, Listed* into) {
            return call(function, device, count, into);
        }) != success)
        return std::nullopt;
    std::vector<GpuSample::Process> processes;
    for (const Listed& each : listed) {
        processes.push_back({static_cast<pid_t>(each.pid)});
        // All bits are set if it is not known.
        if (std::cmp_less(each.memory, pebibyte.count()))
            processes.back().memory = Bytes(static_cast<int64_t>(each.memory));
    }
    return processes;
}

std::optional<std::map<pid_t, double>> Nvml::percent_by_process(Device device,
                                                                uint64_t& since) const {
    struct Listed {
        unsigned pid;
        unsigned long long time;
        unsigned compute, memory, encoder, decoder;
    };
    std::vector<Listed> listed;
    const int status = list(listed, [&](unsigned* count, Listed* into) {
        return call("nvmlDeviceGetProcessUtilization", device, into, count,
                    static_cast<unsigned long long>(since));
    });
    if (status != success && status != not_found)
        return std::nullopt;
    std::map<pid_t, double> percent;
    for (const Listed& each : listed) {
        since = std::max<uint64_t>(since, each.time);
        double& own = percent[static_cast<pid_t>(each.pid)];
        own = std::max<double>(
            own, std::min(std::max({each.compute, each.encoder, each.decoder}), 100U));
    }
    return percent;
}

} // namespace corral
