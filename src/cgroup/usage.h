// What a cgroup has used. A figure whose file is missing or odd is null.
#pragma once

#include "base/bytes.h"
#include "base/duration.h"

#include <optional>
#include <set>
#include <string>

namespace corral {

class Cgroup;

struct Usage {
    std::optional<Usec> cpu_user;
    std::optional<Usec> cpu_system;
    std::optional<Bytes> memory_peak;
    std::optional<Bytes> io_read;
    std::optional<Bytes> io_write;
    std::optional<int64_t> pids_peak;
    std::optional<int64_t> oom_kills;
    std::optional<Usec> cpu_stall;
    std::optional<Usec> memory_stall;
    std::optional<Usec> io_stall;

    std::optional<Usec> cpu() const {
        return cpu_user && cpu_system ? std::optional(*cpu_user + *cpu_system) : std::nullopt;
    }

    static void fields(auto& self, auto&& visit) {
        visit("cpu_user_usec", self.cpu_user);
        visit("cpu_system_usec", self.cpu_system);
        visit("memory_peak_bytes", self.memory_peak);
        visit("io_read_bytes", self.io_read);
        visit("io_write_bytes", self.io_write);
        visit("pids_peak", self.pids_peak);
        visit("oom_kills", self.oom_kills);
        visit("cpu_stall_usec", self.cpu_stall);
        visit("memory_stall_usec", self.memory_stall);
        visit("io_stall_usec", self.io_stall);
    }
};

Usage read_usage(const Cgroup& cgroup);
/// Only CPU time, the memory peak and OOM kills: what is kept for each task.
Usage read_task_usage(const Cgroup& cgroup);

/// As read_usage(), for many cgroups of one parent: what one lacks is not looked for in the next.
class SiblingsUsage {
public:
    Usage read(const Cgroup& cgroup);

private:
    std::set<std::string> missing_;
};

/// Memory charged now, apart from what the kernel can drop at will.
struct MemoryUse {
    Bytes anonymous; ///< With shared memory and tmpfs.
    Bytes other;     ///< Page cache and the kernel's own structures.
};

std::optional<MemoryUse> read_memory(const Cgroup& cgroup);
/// All that the kernel could not take from it without swap.
std::optional<Bytes> read_resident_memory(const Cgroup& cgroup);

} // namespace corral
