// Reads the topology with hwloc: the only file that sees it.
#include "base/error.h"
#include "topology/topology.h"

#include <hwloc.h>

#include <memory>

namespace corral {
namespace {

CpuSet to_set(hwloc_const_bitmap_t bitmap) {
    CpuSet set;
    for (int cpu = hwloc_bitmap_first(bitmap); cpu >= 0; cpu = hwloc_bitmap_next(bitmap, cpu))
        set.add(cpu);
    return set;
}

std::vector<CpuSet> groups_of(hwloc_topology_t machine, hwloc_obj_type_t type, const CpuSet& cpus) {
    std::vector<CpuSet> groups;
    for (hwloc_obj_t each = nullptr; (each = hwloc_get_next_obj_by_type(machine, type, each));)
        if (const CpuSet group = to_set(each->cpuset) & cpus; !group.empty())
            groups.push_back(group);
    return groups;
}

std::vector<NumaNode> numa_nodes_of(hwloc_topology_t machine, const CpuSet& cpus) {
    std::vector<NumaNode> nodes;
    CpuSet claimed;
    // hwloc gives a node without CPUs those of its nearest neighbour, which comes before it.
    for (hwloc_obj_t each = nullptr;
         (each = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_NUMANODE, each));) {
        // As on Grace Hopper. It is not the node's to hand out as RAM.
        if (each->subtype && std::string_view(each->subtype) == "GPUMemory")
            continue;
        const CpuSet own = (to_set(each->cpuset) & cpus) - claimed;
        claimed = claimed | own;
        nodes.push_back({static_cast<int>(each->os_index), own,
                         Bytes(static_cast<int64_t>(each->attr->numanode.local_memory))});
    }
    return nodes;
}

} // namespace

Topology discover_topology(const CpuSet& usable, const std::string& synthetic) {
    hwloc_topology_t machine = nullptr;
    check(hwloc_topology_init(&machine), "cannot start hwloc");
    const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(machine,
                                                                            hwloc_topology_destroy);
    // The daemon's own cpuset says nothing of what jobs may have.
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    // That back end runs on each CPU in turn, to learn what the kernel has told us already.
    hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (!synthetic.empty())
        check(hwloc_topology_set_synthetic(machine, synthetic.c_str()), "cannot imagine {}",
              synthetic);
    check(hwloc_topology_load(machine), "cannot read the CPU topology");

    Topology topology;
    topology.cpus = to_set(hwloc_topology_get_topology_cpuset(machine)) & usable;
    topology.numa_nodes = numa_nodes_of(machine, topology.cpus);
    topology.caches = groups_of(machine, HWLOC_OBJ_L3CACHE, topology.cpus);
    topology.packages = groups_of(machine, HWLOC_OBJ_PACKAGE, topology.cpus);
    topology.cores = groups_of(machine, HWLOC_OBJ_CORE, topology.cpus);
    return with_every_cpu_placed(std::move(topology));
}

} // namespace corral
