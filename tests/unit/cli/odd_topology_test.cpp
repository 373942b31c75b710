#include "base/fields.h"
#include "cli/admin/topology_view.h"
#include "topology/binding.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace corral::cli {
namespace {

/// Any CPU may be offline, and any package, NUMA node or core may be missing from the tree.
Topology generate_odd_tree(std::mt19937& chance) {
    const auto one_in = [&](unsigned many) { return chance() % many == 0; };
    Topology tree;
    tree.cpus.add(0);
    int next = 0;
    const auto make = [&](unsigned most, const auto& part) {
        CpuSet all;
        for (auto count = 1 + chance() % most; count > 0; --count)
            all = all | part();
        return all;
    };
    const auto keep = [&](std::vector<CpuSet>& groups, const CpuSet& group) {
        if (!group.empty() && !one_in(4))
            groups.push_back(group);
        return group;
    };
    const auto thread = [&] {
        CpuSet cpu;
        if (++next; !one_in(5))
            cpu.add(next);
        return cpu;
    };
    const auto numa_node = [&] {
        CpuSet cpus = make(4, [&] { return keep(tree.cores, make(3, thread)); });
        if (!one_in(4))
            tree.numa_nodes.push_back({next, cpus, one_in(3) ? Bytes(0) : gibibyte});
        return cpus;
    };
    tree.cpus = tree.cpus | make(3, [&] { return keep(tree.packages, make(2, numa_node)); });
    return with_every_cpu_placed(tree);
}

TEST(OddTopology, EveryCpuIsGivenOutBoundToAndDrawnOnce) {
    std::mt19937 chance(18); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    for (int round = 0; round < 200; ++round) {
        const Topology tree = generate_odd_tree(chance);
        SCOPED_TRACE(to_json(to_value(tree)));
        for (CpuSet left = tree.cpus; !left.empty();) {
            const int count = std::min(left.count(), 1 + static_cast<int>(chance() % 7));
            const CpuSet taken = pack_cpus(tree, left, count);
            ASSERT_TRUE(taken.count() == count && taken.within(left));
            left = left - taken;
        }
        for (const char* how : {"threads", "cores", "sockets", "ldoms"}) {
            BindingRequest request;
            request.ntasks = tree.cpus.count();
            request.cpu_bind = CpuBind::parse(how);
            CpuSet used;
            for (const TaskBinding& task : plan_binding(tree, tree.cpus, request))
                used = used | task.cpus;
            EXPECT_EQ(used.text(), tree.cpus.text()) << how;
        }
        NodeReport node;
        node.topology = tree;
        const std::string drawn = draw_topology(node);
        EXPECT_EQ(std::ranges::count(drawn, ':') - 1, tree.cpus.count()); // One is the legend's.
    }
}

} // namespace
} // namespace corral::cli
