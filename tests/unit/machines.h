// Imagined machines and requests, for testing admission and binding.
#pragma once

#include "fixtures.h"
#include "scheduler/step_admission.h"

#include <random>

namespace corral {

inline CpuSet first_cpus(int count) {
    return CpuSet::parse(format("0-{}", count - 1));
}

/// 2 packages, each a NUMA node, of 4 cores of 2 threads: CPUs 0-15.
inline Topology two_sockets() {
    return discover_topology(first_cpus(16), "pack:2 numa:1 l3:1 core:4 pu:2");
}

inline std::vector<Topology> odd_machines() {
    std::vector<Topology> machines{
        two_sockets(),
        discover_topology({0}, "pack:1 core:1 pu:1"),
        // Offline CPUs.
        discover_topology({0, 2, 4, 6}, "pack:2 numa:1 core:2 pu:2"),
        // Hybrid: four cores with two threads, and four with one.
        discover_topology(CpuSet::parse("0-8,10,12,14"), "pack:1 l3:2 core:4 pu:2"),
        // Siblings numbered far apart, as on most x86 servers.
        discover_topology(first_cpus(8), "pack:2 numa:1 core:2 pu:2(indexes=0,4,1,5,2,6,3,7)"),
        // The last NUMA node has memory and no CPUs.
        discover_topology(first_cpus(8), "pack:3 numa:1 core:2 pu:2"),
        discover_topology(first_cpus(1024), "pack:4 numa:4 l3:4 core:8 pu:2"),
    };
    return machines;
}

inline Gpu gpu(int number, const char* near) {
    const std::string name = format("nvidia{}", number);
    return {.name = name,
            .near_cpus = CpuSet::parse(near),
            .nodes = {{"/dev/" + name, 195, 0}},
            .number = number};
}

inline Status asking(const Id& id, Resources resources, uid_t uid = 1000) {
    Status status;
    status.record.id = id;
    status.record.uid = uid;
    status.resources = std::move(resources);
    return status;
}

inline Resources tasks(int count, std::optional<int> cpus_each = {}) {
    Resources asked;
    asked.ntasks = count;
    asked.cpus_per_task = cpus_each;
    return asked;
}

inline int between(std::mt19937& random, int least, int most) {
    return std::uniform_int_distribution(least, std::max(least, most))(random);
}

} // namespace corral
