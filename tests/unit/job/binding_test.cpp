#include "machines.h"

namespace corral {
namespace {

std::vector<std::string> masks(const Topology& topology, const CpuSet& cpus, Resources asked,
                               const char* bind, const char* distribution = "") {
    asked.cpu_bind = bind;
    asked.distribution = distribution;
    std::vector<std::string> texts;
    for (const TaskBinding& task : plan_binding(topology, cpus, asked.binding()))
        texts.push_back(task.cpus.text());
    return texts;
}

TEST(Binding, FollowsSrunsSpellings) {
    const Topology machine = two_sockets();
    const auto plan = [&](int count, const char* bind, const char* distribution = "") {
        return masks(machine, machine.cpus, tasks(count), bind, distribution);
    };
    EXPECT_THAT(plan(2, "none"), ElementsAre("0-15", "0-15"));
    EXPECT_THAT(plan(3, "threads", "block"), ElementsAre("0", "1", "2"));
    EXPECT_THAT(plan(3, "threads", "cyclic"), ElementsAre("0", "8", "1"));
    EXPECT_THAT(plan(2, "cores"), ElementsAre("0-1", "8-9"));
    EXPECT_THAT(plan(2, "sockets"), ElementsAre("0-7", "8-15"));
    EXPECT_THAT(plan(2, "verbose,ldoms"), ElementsAre("0-7", "8-15"));
    EXPECT_THAT(plan(3, "map_cpu:5,9"), ElementsAre("5", "9", "5"));
    EXPECT_THAT(plan(2, "mask_cpu:0x3,f0"), ElementsAre("0-1", "4-7"));
    EXPECT_THAT(error_of([&] { plan(1, "map_cpu:16"); }), HasSubstr("names CPU 16"));
    EXPECT_THAT(error_of([&] { plan(1, "core,,x"); }), testing::Not(HasSubstr("(no error)")));
}

TEST(Binding, GivesEveryRankCpusOfItsOwnOnAnyMachine) {
    std::mt19937 random(1);
    for (const Topology& machine : odd_machines()) {
        for (int round = 0; round < (machine.cpus.count() > 100 ? 4 : 100); ++round) {
            const int each = between(random, 1, std::min(machine.cpus.count(), 4));
            Resources asked = tasks(between(random, 1, machine.cpus.count() / each), each);
            asked.distribution = round % 2 ? "block" : "cyclic";
            asked.mem_bind = "local";
            const CpuSet cpus = pack_cpus(machine, machine.cpus, asked.cpu_count());
            ASSERT_EQ(cpus.count(), asked.cpu_count());
            ASSERT_TRUE(cpus.within(machine.cpus));
            CpuSet dealt;
            for (const TaskBinding& task : plan_binding(machine, cpus, asked.binding())) {
                ASSERT_EQ(task.cpus.count(), each);
                ASSERT_FALSE(task.cpus.meets(dealt));
                dealt = dealt | task.cpus;
                for (const NumaNode& node : machine.numa_nodes)
                    ASSERT_EQ(task.numa_nodes.has(node.number), node.cpus.meets(task.cpus));
            }
            ASSERT_EQ(dealt, cpus);
        }
    }
}

TEST(Binding, StaysWithinTheStepWhenOvercommitted) {
    std::mt19937 random(2);
    for (const Topology& machine : odd_machines()) {
        for (const char* bind : {"", "none", "threads", "cores", "sockets", "ldoms"}) {
            const CpuSet cpus = pack_cpus(machine, machine.cpus,
                                          between(random, 1, std::min(machine.cpus.count(), 40)));
            for (const std::string& mask : masks(machine, cpus, tasks(50), bind))
                ASSERT_TRUE(!mask.empty() && CpuSet::parse(mask).within(cpus)) << bind;
        }
    }
}

TEST(Packing, KeepsARequestInOneNumaNodeIfAnyHasRoom) {
    std::mt19937 random(3);
    for (const Topology& machine : odd_machines()) {
        for (CpuSet free = machine.cpus; !free.empty();) {
            const int count =
                between(random, 1, std::min(free.count(), machine.cpus.count() / 4 + 1));
            const CpuSet taken = pack_cpus(machine, free, count);
            bool room = false;
            bool together = false;
            for (const CpuSet& node : machine.numa_cpus()) {
                room = room || (node & free).count() >= count;
                together = together || taken.within(node);
            }
            ASSERT_TRUE(taken.within(free));
            ASSERT_EQ(together, room);
            free = free - taken;
        }
    }
}

TEST(Topology, KeepsMemoryThatHasNoCpus) {
    const Topology machine = discover_topology(first_cpus(8), "pack:3 numa:1 core:2 pu:2");
    ASSERT_EQ(machine.numa_nodes.size(), 3);
    EXPECT_TRUE(machine.numa_nodes[2].cpus.empty());
    Resources asked;
    asked.mem_bind = "map_mem:2";
    EXPECT_EQ(plan_binding(machine, {0}, asked.binding()).at(0).numa_nodes.text(), "2");
}

} // namespace
} // namespace corral
