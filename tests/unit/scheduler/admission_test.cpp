#include "machines.h"

namespace corral {
namespace {

struct Admission : testing::Test {
    /// Places it, and holds what it gets.
    Verdict consider(const Resources& asked) {
        if (!pass)
            pass.emplace(hardware, config);
        const Demand demand{asked};
        pass->smallest_grant({1000, config.limits, demand});
        Verdict verdict = pass->place({1000, config.limits, demand});
        if (verdict.grant)
            pass->hold({1000, std::make_shared<Grant>(*verdict.grant), {}});
        return verdict;
    }
    std::string refusal(const Resources& asked) {
        return error_of([&] { consider(asked); });
    }

    Hardware hardware{two_sockets(), {gpu(0, "0-7"), gpu(1, "8-15"), gpu(2, "8-15")}};
    NodeConfig config;
    std::optional<Pool> pass;
};

TEST_F(Admission, SaysWhatIsLacking) {
    EXPECT_TRUE(consider(tasks(10)).grant);
    EXPECT_EQ(consider(tasks(8)).waits_for, "8 CPUs (6 free)");
}

TEST_F(Admission, RefusesWhatCanNeverFit) {
    config.reserved_cpus = {0, 1};
    EXPECT_THAT(refusal(tasks(15)), HasSubstr("the node has only 14"));
    Resources asked;
    asked.memory = pebibyte;
    EXPECT_THAT(refusal(asked), HasSubstr("of memory and the node has only"));
}

TEST_F(Admission, NamesAnOfflineCpu) {
    hardware.topology = discover_topology({0, 2, 4, 6}, "pack:2 core:2 pu:2");
    Resources asked;
    asked.cpu_bind = "map_cpu:1";
    EXPECT_THAT(refusal(asked), HasSubstr("CPU 1, which is offline"));
    EXPECT_EQ(consider(tasks(4)).grant.value().cpus.text(), "0,2,4,6");
}

TEST_F(Admission, PutsCpusNearTheirGpusAndDeniesTheOthers) {
    Resources asked = tasks(2);
    asked.gpus = 2;
    const Grant grant = consider(asked).grant.value();
    EXPECT_THAT(grant.denied_devices, ElementsAre("/dev/nvidia0"));
    EXPECT_TRUE(grant.cpus.within(CpuSet::parse("8-15")));
    EXPECT_EQ(consider(tasks(1)).grant.value().denied_devices.size(), 3);
    EXPECT_EQ(consider(asked).waits_for, "2 GPUs (1 free)");
}

TEST_F(Admission, GivesTheTypeAskedForAndLastAGpuThatAnOutsiderUses) {
    hardware.gpus[0].model = hardware.gpus[1].model = "NVIDIA L40S";
    hardware.gpus[2].model = "NVIDIA L4";
    hardware.gpu_outsiders = {{"nvidia0", 4711, 1000}};
    Resources asked;
    asked.gpus = 1;
    asked.gpu_type = "l40s";
    EXPECT_EQ(consider(asked).grant.value().gpus.at(0).name, "nvidia1");
    EXPECT_EQ(consider(asked).grant.value().gpus.at(0).name, "nvidia0");
    EXPECT_EQ(consider(asked).waits_for, "1 l40s GPU (0 free)");
    asked.gpus = 3;
    EXPECT_EQ(refusal(asked), "--gpus l40s:3 is more than the node's 2 of that type");
}

TEST_F(Admission, HoldsTheIdleThreadsOfWholeCores) {
    Resources asked = tasks(2);
    asked.threads_per_core = 1;
    const Grant grant = consider(asked).grant.value();
    EXPECT_EQ(grant.cpus.text(), "0,2");
    EXPECT_EQ(grant.held.text(), "0-3");
}

TEST_F(Admission, NeverGivesOneCpuToTwoJobs) {
    std::mt19937 random(4);
    for (const Topology& machine : odd_machines()) {
        hardware = {machine, {}};
        std::vector<Grant> running;
        int granted = 0;
        for (int round = 0; round < (machine.cpus.count() > 100 ? 12 : 200); ++round) {
            // A new pass from the grants alone, as after a restart of the daemon.
            pass.emplace(hardware, config);
            CpuSet held;
            for (const Grant& grant : running) {
                pass->hold({1000, std::make_shared<Grant>(grant), {}});
                held = held | grant.held;
            }
            Resources asked = tasks(between(random, 1, static_cast<int>(machine.cores.size()) / 2));
            if (random() % 4 == 0)
                asked.threads_per_core = 1;
            asked.exclusive = random() % 20 == 0;
            if (const auto grant = consider(asked).grant) {
                ASSERT_FALSE(grant->held.meets(held));
                ASSERT_TRUE(grant->cpus.within(grant->held) && grant->held.within(machine.cpus));
                ASSERT_GE(grant->cpus.count(), asked.cpu_count());
                running.push_back(*grant);
                ++granted;
            } else {
                ASSERT_FALSE(running.empty());
                running.erase(running.begin() +
                              between(random, 0, static_cast<int>(running.size()) - 1));
            }
        }
        EXPECT_GT(granted, 3);
    }
}

TEST(StepAdmission, GivesAStepFromAStepDistinctCpusWithinTheJobs) {
    const Topology machine = two_sockets();
    Grant job;
    job.cpus = job.held = CpuSet::parse("4-7");
    StepAdmission pass(machine, job);
    ASSERT_TRUE(pass.consider(asking(Id(1, 0), tasks(1, 4))).grant);
    Resources nested = tasks(2, 1);
    nested.parent = Id(1, 0);
    const Grant first = pass.consider(asking(Id(1, 1), nested)).grant.value();
    const Grant second = pass.consider(asking(Id(1, 2), nested)).grant.value();
    EXPECT_EQ((first.cpus | second.cpus).text(), "4-7");
    EXPECT_NE(first.bindings.at(0).cpus, first.bindings.at(1).cpus);
    EXPECT_FALSE(pass.consider(asking(Id(1, 3), nested)).grant);
}

} // namespace
} // namespace corral
