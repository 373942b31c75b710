#include "topology/topology.h"

#include "base/error.h"

#include <tuple>

namespace corral {
namespace {

/// A group of CPUs at any level of the machine, and those of them that can be had.
struct Domain {
    int size;
    CpuSet available;
    int available_count;
};

CpuSet pack(const std::vector<Domain>& domains, const CpuSet& available, int count) {
    std::vector<Domain> open;
    for (const Domain& domain : domains)
        if (const CpuSet left = domain.available & available; !left.empty())
            open.push_back({domain.size, left, left.count()});

    // The smallest domain that has enough; of equals, the fullest.
    const Domain* home = nullptr;
    for (const Domain& domain : open)
        if (domain.available_count >= count &&
            (!home || std::tie(domain.size, domain.available_count) <
                          std::tie(home->size, home->available_count)))
            home = &domain;
    if (!home)
        fail(ErrorKind::Failed, "{} CPUs cannot be taken from {}", count, available);

    // No part of it has enough, so take all of the roomiest part and look again.
    const Domain* roomiest = nullptr;
    for (const Domain& domain : open)
        if (domain.available_count < count && domain.available.within(home->available) &&
            (!roomiest || domain.available_count > roomiest->available_count))
            roomiest = &domain;
    if (roomiest && home->available_count > count)
        return roomiest->available |
               pack(open, home->available - roomiest->available, count - roomiest->available_count);

    CpuSet taken;
    const std::vector<int> members = home->available.members();
    for (size_t i = 0; i < static_cast<size_t>(count); ++i)
        taken.add(members[i]);
    return taken;
}

} // namespace

Bytes Topology::memory() const {
    Bytes total;
    for (const NumaNode& node : numa_nodes)
        total = total + node.memory;
    return total;
}

std::vector<CpuSet> Topology::numa_cpus() const {
    std::vector<CpuSet> groups;
    groups.reserve(numa_nodes.size());
    for (const NumaNode& node : numa_nodes)
        groups.push_back(node.cpus);
    return groups;
}

std::vector<int> Topology::in_order(const CpuSet& set) const {
    std::vector<int> order;
    for (const CpuSet& core : cores)
        for (const int cpu : (core & set).members())
            order.push_back(cpu);
    return order;
}

CpuSet Topology::first_threads(const CpuSet& set, int threads) const {
    CpuSet kept;
    for (const CpuSet& core : cores) {
        int left = threads;
        for (const int cpu : (core & set).members())
            if (left-- > 0)
                kept.add(cpu);
    }
    return kept;
}

Topology with_every_cpu_placed(Topology topology) {
    const auto outside = [&](const std::vector<CpuSet>& groups) {
        CpuSet left = topology.cpus;
        for (const CpuSet& group : groups)
            left = left - group;
        return left;
    };
    for (const int cpu : outside(topology.cores).members())
        topology.cores.emplace_back().add(cpu);
    if (const CpuSet homeless = outside(topology.packages); !homeless.empty())
        topology.packages.push_back(homeless);
    return topology;
}

CpuSet widen(const CpuSet& set, const std::vector<CpuSet>& groups) {
    CpuSet wide = set;
    for (const CpuSet& group : groups)
        if (group.meets(set))
            wide = wide | group;
    return wide;
}

CpuSet pack_cpus(const Topology& topology, const CpuSet& available, int count) {
    if (count == 0)
        return {};
    std::vector<Domain> domains;
    for (const auto& level : {topology.cores, topology.caches, topology.numa_cpus(),
                              topology.packages, std::vector{topology.cpus}})
        for (const CpuSet& group : level)
            domains.push_back({group.count(), group, 0});
    return pack(domains, available, count);
}

} // namespace corral
