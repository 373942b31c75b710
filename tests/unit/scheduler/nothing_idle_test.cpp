// Shares of GPUs, idle ones that are taken back, and memory limits that grow.
#include "gpu_lab.h"
#include "job/idleness.h"
#include "job/memory_need.h"

namespace corral {
namespace {

struct Need {
    int gibibytes = 0; ///< Of a share. Without, it wants whole GPUs.
    int gpus = 1;
    int cpus = 1;
    std::optional<Usec> limit = {};
    Usec runs_for = 1000h;
    uid_t uid = 1000;
    std::string partition = {};
    int64_t reservation = 0;
    std::optional<Usec> idle_from = {};
    int growing_mebibytes = 0;
};

struct NothingIdle : testing::Test, Simulation {
    NothingIdle() { hardware.gpus = large_gpus(2); }

    Id ask(const Need& need) {
        Demand demand{.resources = tasks(need.cpus),
                      .time_limit = need.limit,
                      .partition = need.partition,
                      .reservation = need.reservation};
        demand.resources.gpus = need.gpus;
        if (need.gibibytes > 0)
            demand.resources.gpu_memory = gibibyte * need.gibibytes;
        if (need.growing_mebibytes > 0)
            demand.resources.memory = mebibyte * need.growing_mebibytes;
        demand.resources.memory_grows = need.growing_mebibytes > 0;
        return submit({.uid = need.uid,
                       .demand = std::make_shared<Demand>(demand),
                       .runs_for = need.runs_for,
                       .idle_from = need.idle_from});
    }
    Id begin(const Need& need) {
        const Id id = ask(need);
        pass();
        EXPECT_TRUE(job(id).started) << why(id);
        return id;
    }
    std::string why(const Id& id) { return explain(situation(), plan, id).text; }
    int card_of(const Id& id) { return find(id)->second.grant->gpus.at(0).number; }
    Usec await_start(const Id& id) {
        for (pass(); !job(id).started && next_event() < Usec::max(); pass())
            advance_to(next_event());
        return job(id).started.value() - job(id).submitted;
    }
    void wait_for(Usec time) {
        for (const Usec end = now + time; now < end; pass())
            advance_to(std::min(end, next_event()));
    }
    int limit_of(const Id& id) {
        return static_cast<int>(find(id)->second.grant->memory->count() >> 20);
    }
    /// With the node's 2,048 MiB.
    void use_memory(const Id& id, int mebibytes) {
        ASSERT_EQ(hardware.topology.memory(), gibibyte * 2);
        job(id).needs = mebibyte * mebibytes;
    }
};

TEST_F(NothingIdle, SharesGoOnTheFullestCardThatFits) {
    const int first = card_of(begin({.gibibytes = 30}));
    const int second = card_of(begin({.gibibytes = 60}));
    EXPECT_NE(first, second);
    EXPECT_EQ(card_of(begin({.gibibytes = 20})), second);
    EXPECT_EQ(card_of(begin({.gibibytes = 10})), first);
    const Id large = ask({.gibibytes = 41});
    pass();
    EXPECT_EQ(why(large), "41 GiB on one GPU (40 GiB free)");
}

TEST_F(NothingIdle, AWholeCardComesFreeThoughSharesWithoutALimitKeepComing) {
    for (const Usec age : {0h, 1h})
        begin({.gibibytes = 50, .runs_for = 20h + age});
    const Id whole = ask({.uid = 1001});
    // Each outlasts the longest time for which a promise otherwise holds jobs back.
    while (!job(whole).started && now < 100h) {
        ask({.gibibytes = 5, .runs_for = 20h});
        wait_for(5h);
    }
    EXPECT_EQ(job(whole).started, 20h);
    EXPECT_EQ(job(Id(4)).started, 5h) << "the other card has gone on taking shares";
}

TEST_F(NothingIdle, AShareGoesBesideTheCardThatIsPromised) {
    const Id short_one = begin({.gibibytes = 70, .limit = 1h});
    const Id long_one = begin({.gibibytes = 20, .limit = 9h});
    const Id whole = ask({.uid = 1001});
    EXPECT_EQ(card_of(begin({.gibibytes = 10, .limit = 1h})), card_of(short_one));
    EXPECT_EQ(card_of(begin({.gibibytes = 10, .limit = 2h})), card_of(long_one));
    EXPECT_EQ(await_start(whole), 1h);
}

TEST_F(NothingIdle, CapsAndTurnsGoByTheShare) {
    limits[1000].max_gpus = 1;
    for (int count = 0; count < 3; ++count)
        begin({.gibibytes = 20});
    EXPECT_DOUBLE_EQ(shares_held(situation()).at(1000), 3.0 / 8);
    const Id more = ask({.gibibytes = 21});
    pass();
    EXPECT_EQ(why(more), "your other jobs to end (MaxGPUsPerUser=1)");
}

TEST_F(NothingIdle, AReservationsCardTakesManySharesAndNoneOfOthers) {
    reservations.push_back({7, "class", 0h, 2h, false, {{"gpus", 1}}});
    const int others = card_of(begin({.gibibytes = 60}));
    for (int count = 0; count < 8; ++count)
        EXPECT_NE(card_of(begin({.gibibytes = 5, .uid = 1001, .reservation = 7})), others);
    EXPECT_EQ(card_of(begin({.gibibytes = 20})), others);
    EXPECT_EQ(await_start(ask({.gibibytes = 5})), 2h);
}

TEST_F(NothingIdle, OnlyAsManyScavengersLeaveACardAsMust) {
    hardware.gpus.resize(1);
    std::vector<Id> scavengers;
    for (int count = 0; count < 3; ++count) {
        scavengers.push_back(begin({.gibibytes = 20, .partition = scavenger_partition}));
        wait_for(1h);
    }
    begin({.gibibytes = 20, .runs_for = 1h});
    EXPECT_EQ(await_start(ask({.gibibytes = 10, .runs_for = 1h})), 10s);
    EXPECT_EQ(job(scavengers[2]).evictions, 1);
    EXPECT_EQ(orders_given[Plan::Order::Kind::Evict], 1);
}

TEST_F(NothingIdle, IdleGpusAreTakenBackOnlyForAJobThatThenStarts) {
    const Id older = begin({.idle_from = 1h});
    const Id newer = begin({.idle_from = 2h});
    job(older).can_requeue = job(newer).can_requeue = false;
    const Id wide = begin({.gpus = 0, .cpus = 13, .runs_for = 9h});
    wait_for(3h);
    const Id needs_cpus = ask({.gpus = 0, .cpus = 2, .limit = 1h, .uid = 1001});
    const Id needs_both = ask({.cpus = 4, .limit = 1h, .uid = 1002});
    wait_for(1h);
    EXPECT_EQ(orders_given[Plan::Order::Kind::Evict], 0);
    EXPECT_EQ(await_start(needs_cpus), 6h);
    EXPECT_EQ(await_start(needs_both), 6h + 10s);
    EXPECT_EQ(find(wide), running.end());
    EXPECT_EQ(std::pair(job(older).evictions, job(newer).evictions), std::pair(1, 0));
}

TEST_F(NothingIdle, NoShareIsTakenBackFromACardThatAnotherKeepsBusy) {
    hardware.gpus.resize(1);
    const Id idle = begin({.gibibytes = 10, .idle_from = 1h});
    begin({.gibibytes = 10, .runs_for = 5h});
    job(idle).can_requeue = false;
    const Id whole = ask({.uid = 1001});
    wait_for(4h);
    EXPECT_EQ(job(idle).evictions, 0);
    EXPECT_EQ(await_start(whole), 5h + 10s);
}

TEST_F(NothingIdle, NoCardIsEverGivenOutTwiceAndEveryJobRuns) {
    std::vector<SimulatedJob> workload;
    std::mt19937 random(3);
    for (GpuLab::Job& each : GpuLab{true, true}.mix(simulated_jobs / 20, 80min, 2)) {
        Demand demand = *each.job.demand;
        if (demand.time_limit && random() % 4 == 0)
            demand.partition = scavenger_partition;
        each.job.demand = std::make_shared<Demand>(demand);
        workload.push_back(each.job);
    }
    hardware.gpus = large_gpus(4);
    hardware.gpu_outsiders = {{"nvidia1", 1, 0, gibibyte * 30}};
    int most_on_a_card = 0;
    run(workload, [&](const std::vector<Id>&) {
        std::map<int, std::pair<Bytes, int>> cards;
        for (const auto& [end, holding] : running) {
            for (const Gpu& gpu : holding.grant->gpus) {
                auto& [held, jobs_there] = cards[gpu.number];
                const Bytes room = gibibyte * (gpu.number == 1 ? 50 : 80);
                held = held + holding.grant->gpu_memory.value_or(room);
                most_on_a_card = std::max(most_on_a_card, ++jobs_there);
                ASSERT_LE(held, room);
            }
        }
    });
    EXPECT_TRUE(lines.users().empty());
    EXPECT_GE(most_on_a_card, 4);
}

TEST(GpuLabs, GetThroughSoonerWithSharesAndReclaim) {
    const auto done = [](const GpuLab& lab) { return lab.run(simulated_jobs / 400 + 40, 0h, 1).all_done; };
    const Usec both = done({true, true});
    EXPECT_LT(both, done({false, true}));
    EXPECT_LT(both, done({}) / 4 * 3);
}

TEST_F(NothingIdle, ALimitGrowsBeforeItIsReached) {
    const Id id = begin({.gpus = 0, .growing_mebibytes = 512});
    use_memory(id, 448);
    pass();
    EXPECT_EQ(limit_of(id), 512);
    use_memory(id, 464);
    pass();
    EXPECT_EQ(limit_of(id), 768);
}

TEST_F(NothingIdle, GrowthNeverDelaysThePromise) {
    const Id id = begin({.gpus = 0, .limit = 9h, .growing_mebibytes = 512});
    begin({.gpus = 0, .cpus = 15, .limit = 1h});
    const Id next = ask({.gpus = 0, .cpus = 2, .uid = 1001, .growing_mebibytes = 1400});
    use_memory(id, 500);
    pass();
    EXPECT_EQ(limit_of(id), 640);
    use_memory(id, 640);
    pass();
    EXPECT_EQ(job(id).evictions, 1);
    EXPECT_EQ(job(id).demand->resources.memory, mebibyte * 1280);
    EXPECT_LE(await_start(next), 1h);
}

TEST_F(NothingIdle, OfTwoThatCannotGrowTheYoungerLeavesAndTheOtherGoesOn) {
    const Id older = begin({.gpus = 0, .runs_for = 5h, .growing_mebibytes = 1024});
    wait_for(1h);
    const Id younger = begin({.gpus = 0, .runs_for = 5h, .growing_mebibytes = 1024});
    use_memory(older, 1024);
    use_memory(younger, 1024);
    wait_for(1min);
    EXPECT_EQ(limit_of(older), 1536);
    wait_for(20h);
    EXPECT_EQ(std::pair(job(older).evictions, job(younger).evictions), std::pair(0, 1));
    EXPECT_TRUE(running.empty() && lines.users().empty());
}

TEST_F(NothingIdle, AtItsUsersCapItEnds) {
    limits[1000].max_memory = mebibyte * 600;
    const Id id = begin({.gpus = 0, .growing_mebibytes = 5000});
    EXPECT_EQ(limit_of(id), 600);
    use_memory(id, 608);
    pass();
    ASSERT_EQ(plan.resizes.size(), 1);
    EXPECT_EQ(plan.resizes[0].kind, Plan::Resize::Kind::End);
}

TEST_F(NothingIdle, AScavengerIsParkedBeforeAnotherJobGrowsIntoItsMemory) {
    const Id id = begin({.gpus = 0, .growing_mebibytes = 1024});
    begin({.gpus = 0, .partition = scavenger_partition, .growing_mebibytes = 1024});
    use_memory(id, 1000);
    pass();
    EXPECT_EQ(std::pair(limit_of(id), orders_given[Plan::Order::Kind::Park]), std::pair(1024, 1));
    wait_for(1min);
    EXPECT_EQ(limit_of(id), 1536);
}

TEST(FirstMemoryLimit, GoesByTheSameCommandAndForgetsAGuessOnceARunHasGotThrough) {
    Record job;
    job.name = "fit.sh";
    job.command = {"fit.sh", "small"};
    job.job_kind = JobKind::Batch;
    const auto run = [&](const char* argument, State state, int mebibytes) {
        Record earlier = job;
        earlier.command[1] = argument;
        earlier.state = state;
        earlier.memory_limit = earlier.memory_anon_peak = mebibyte * mebibytes;
        return earlier;
    };
    const Record large = run("large", State::Completed, 8000);
    const Record killed = run("small", State::OutOfMemory, 1024);
    EXPECT_EQ(first_memory_limit(job, {}), std::nullopt);
    EXPECT_EQ(first_memory_limit(job, {large}), gibibyte * 10);
    EXPECT_EQ(first_memory_limit(job, {large, killed}), gibibyte * 2);
    EXPECT_EQ(first_memory_limit(job, {run("small", State::Completed, 1100), killed}),
              mebibyte * 1408);
    Record overran = killed;
    overran.gpu = {.memory_limit = gibibyte, .memory_peak = gibibyte * 2};
    EXPECT_EQ(first_memory_limit(job, {overran}), std::nullopt);
}

struct IdleJob : testing::Test {
    /// With its GPUs at rest, and so much of a CPU and of a disk.
    void pass(Usec time, double cpus = 0, Bytes a_second = {}) {
        for (; time > 0s; time -= 1s) {
            *usage.cpu_user += Usec(static_cast<int64_t>(cpus * 1e6));
            usage.io_read = *usage.io_read + a_second;
            idleness.note_rest(1s);
            if (idleness.is_due(1h))
                idleness.judge(usage, 1h);
        }
    }

    Usage usage{.cpu_user = 0s, .cpu_system = 0s, .io_read = Bytes(0)};
    Idleness idleness;
};

TEST_F(IdleJob, IsNotOneThatLoadsData) {
    pass(2h, 1);
    pass(2h, 0.02, mebibyte * 50);
    pass(50min, 0.02);
    EXPECT_FALSE(idleness.time());
    pass(5min, 0.02);
    EXPECT_GE(idleness.time(), 1h);
}

TEST_F(IdleJob, StaysSoThroughAnEditorsBurstsButNotThroughWork) {
    for (int bursts = 0; bursts < 13; ++bursts) {
        pass(10s, 1);
        pass(10min);
    }
    EXPECT_GE(idleness.time(), 2h);
    pass(20s, 1);
    EXPECT_TRUE(idleness.stirs());
    idleness.note_work();
    pass(59min);
    EXPECT_FALSE(idleness.time());
}

} // namespace
} // namespace corral
