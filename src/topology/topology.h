// The node's CPUs and memory, as plain data.
#pragma once

#include "base/bytes.h"
#include "base/cpu_set.h"

namespace corral {

struct NumaNode {
    int number = 0;
    CpuSet cpus; ///< Empty for memory without CPUs, such as HBM or CXL.
    Bytes memory;

    static void fields(auto& self, auto&& visit) {
        visit("number", self.number);
        visit("cpus", self.cpus);
        visit("memory_bytes", self.memory);
    }
};

/// Each list is in the hardware's order, and holds only CPUs that are online. Every CPU is in one
/// package and one core, but it may be in no NUMA node and no cache.
struct Topology {
    CpuSet cpus;
    std::vector<CpuSet> packages;
    std::vector<NumaNode> numa_nodes;
    std::vector<CpuSet> caches; ///< Who shares each last-level cache.
    std::vector<CpuSet> cores;

    Bytes memory() const;
    std::vector<CpuSet> numa_cpus() const;
    /// The set's CPUs core by core, so that neighbours in the list are neighbours in the machine.
    std::vector<int> in_order(const CpuSet& set) const;
    /// The set's first `threads` CPUs of each core.
    CpuSet first_threads(const CpuSet& set, int threads) const;

    static void fields(auto& self, auto&& visit) {
        visit("cpus", self.cpus);
        visit("packages", self.packages);
        visit("numa_nodes", self.numa_nodes);
        visit("caches", self.caches);
        visit("cores", self.cores);
    }
};

/// Gives each CPU that the firmware has put in no core one of its own, and puts those without a
/// package in one together.
Topology with_every_cpu_placed(Topology topology);

/// All of each group that the set touches.
CpuSet widen(const CpuSet& set, const std::vector<CpuSet>& groups);

/// This machine, or with a description such as "pack:2 numa:1 core:4 pu:2", an imagined one.
/// Only the `usable` CPUs are kept.
Topology discover_topology(const CpuSet& usable, const std::string& synthetic = {});

/// `count` of the available CPUs, as close together as can be, sparing large free areas.
CpuSet pack_cpus(const Topology& topology, const CpuSet& available, int count);

} // namespace corral
