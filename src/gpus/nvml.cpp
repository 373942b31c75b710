#include "gpus/nvml.h"

#include "base/error.h"

#include <dlfcn.h>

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
        return Memory{bytes(all.total), bytes(all.total - all.free - all.reserved)};
    if (First all; call("nvmlDeviceGetMemoryInfo", device, &all) == success)
        return Memory{bytes(all.total), bytes(all.used)};
    return std::nullopt;
}

} // namespace corral
