#include "corrald/machine.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/text.h"
#include "gpus/inventory.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

/// systemd's own default for a unit: 15% of what the kernel allows in all.
int default_pids() {
    int most = most_pids;
    for (const char* path : {"/proc/sys/kernel/pid_max", "/proc/sys/kernel/threads-max"})
        most = std::min(most, to_integer<int>(trim(read_file(path).value_or(""))).value_or(most));
    return most / 100 * 15;
}

/// A twentieth of the memory, from 256M to 4G, but no more than a quarter.
Bytes usual_reserve(Bytes memory) {
    const int64_t mebibytes = memory.count() >> 20;
    return mebibyte * std::min(std::clamp<int64_t>(mebibytes / 20, 256, 4096), mebibytes / 4);
}

CpuSet own_affinity() {
    cpu_set_t sets[CpuSet::capacity / CPU_SETSIZE];
    check(sched_getaffinity(0, sizeof sets, sets), "cannot read the CPU affinity");
    CpuSet cpus;
    for (int cpu = 0; cpu < CpuSet::capacity; ++cpu)
        if (CPU_ISSET_S(static_cast<size_t>(cpu), sizeof sets, sets))
            cpus.add(cpu);
    return cpus;
}

} // namespace

Machine::Machine(std::string cgroup_root)
    : cgroup_root_(std::move(cgroup_root)),
      parent_cgroup_(cgroup_root_.substr(0, cgroup_root_.rfind('/'))),
      controllers_(words(read_file(parent_cgroup_ + "/cgroup.controllers").value_or(""))) {
    hardware_.default_pids = default_pids();
    hardware_.limits_memory = has_controller("memory");
    hardware_.limits_pids = has_controller("pids");
    refresh({});
}

CpuSet Machine::usable_cpus() const {
    // Without a cpuset to read, our own affinity is the only sign of a container's bounds.
    const auto effective = read_file(parent_cgroup_ + "/cpuset.cpus.effective");
    const CpuSet allowed = effective ? CpuSet::parse(*effective) : own_affinity();
    return allowed &
           CpuSet::parse(read_file("/sys/devices/system/cpu/online").value_or(allowed.text()));
}

bool Machine::refresh(const NodeConfig& config) {
    const CpuSet usable = usable_cpus();
    GpuInventory inventory = take_gpu_inventory(config.excluded_gpus);
    Value gpus = to_value(inventory);
    const bool changed = usable != usable_ || gpus != gpus_;
    if (usable != usable_)
        hardware_.topology = discover_topology(usable);
    usable_ = usable;
    hardware_.reserved_memory =
        config.reserved_memory.value_or(usual_reserve(hardware_.topology.memory()));
    gpus_ = std::move(gpus);
    unknown_gpus_ = std::move(inventory.unknown_names);
    hardware_.gpus = std::move(inventory.offered);
    hardware_.withheld_gpus = std::move(inventory.withheld);
    hardware_.displays = std::move(inventory.displays);
    hardware_.gpu_outsiders = std::move(inventory.outsiders);
    // The daemon has a device policy of its own, and systemd only logs it when it cannot install
    // one. access() asks the policy without waking the device.
    hardware_.denies_devices =
        hardware_.gpus.empty() || access(hardware_.gpus[0].nodes.at(0).path.c_str(), R_OK) < 0;
    return changed;
}

bool Machine::has_controller(std::string_view name) const {
    return std::find(controllers_.begin(), controllers_.end(), name) != controllers_.end();
}

} // namespace corral
