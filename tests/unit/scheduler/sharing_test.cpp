// Partitions, priorities, scavengers, reservations and sweeps.
#include "scheduler/calendar.h"
#include "simulation.h"

#include <climits>

namespace corral {
namespace {

using OrderKind = Plan::Order::Kind;

struct Wish {
    int cpus = 1;
    std::optional<Usec> limit = 1h;
    uid_t uid = 1000;
    int gpus = 0;
    int mebibytes = 0;
    std::string partition = {};
    int64_t reservation = 0;
    std::optional<int> tier = {};
    bool sweep = false;
};

struct Sharing : testing::Test, Simulation {
    Id add(const Wish& wish) {
        Demand demand{.resources = tasks(wish.cpus),
                      .time_limit = wish.limit,
                      .partition = wish.partition,
                      .reservation = wish.reservation};
        demand.resources.gpus = wish.gpus;
        demand.resources.sweep = wish.sweep;
        if (wish.mebibytes > 0)
            demand.resources.memory = mebibyte * wish.mebibytes;
        return submit({.uid = wish.uid,
                       .demand = std::make_shared<Demand>(demand),
                       .runs_for = wish.limit.value_or(1000h),
                       .tier = wish.tier});
    }
    Id scavenge(Wish wish) {
        wish.partition = scavenger_partition;
        wish.uid = 2000;
        const Id id = add(wish);
        EXPECT_THAT(pass(), ElementsAre(id));
        return id;
    }
    std::string why(const Id& id) { return explain(situation(), plan, id).text; }
    bool is_frozen(const Id& id) { return find(id)->second.is_frozen(); }
    /// How long that takes.
    Usec await_start(const Id& id) {
        for (pass(); !job(id).started && next_event() < Usec::max(); pass())
            advance_to(next_event());
        return job(id).started.value() - job(id).submitted;
    }
    int all_mebibytes() const { return static_cast<int>(hardware.topology.memory().count() >> 20); }
    void book(Usec start, Usec end, Amounts amounts) {
        reservations.push_back({7, "class", start, end, amounts.empty(), std::move(amounts)});
    }
};

TEST_F(Sharing, APartitionsLimitReplacesTheNodesButNotALowerOneOfTheUsers) {
    UserLimits user;
    user.max_time = 24h;
    Partition lengthy{"long"};
    lengthy.limits.max_time = 100h;
    lengthy.limits.keys = {"MaxTimeSec"};
    EXPECT_EQ(JobLimits(user, lengthy).max_time, 100h);
    EXPECT_EQ(JobLimits(user, lengthy).default_time, 100h);
    user.keys = {"MaxTimeSec"};
    EXPECT_EQ(JobLimits(user, lengthy).max_time, 24h);
    user.max_time.reset();
    EXPECT_EQ(JobLimits(user, lengthy).max_time, 100h);
}

TEST_F(Sharing, AHigherPartitionTakesThePromiseAndItsCapsCountOnlyItsOwnJobs) {
    Partition& debug = config.partitions.emplace_back(Partition{"debug", false, 10});
    debug.limits.max_jobs = 1;
    add({.cpus = 16});
    const Id earlier = add({.cpus = 16, .uid = 1001});
    pass();
    const Id first = add({.cpus = 8, .partition = "debug"});
    const Id second = add({.cpus = 8, .partition = "debug"});
    pass();
    EXPECT_EQ(why(earlier), "its turn, after job 3, whose partition has a higher priority");
    EXPECT_EQ(await_start(first), 1h);
    EXPECT_EQ(why(second), "your other jobs to end (MaxJobsPerUser=1 in debug)");
}

TEST_F(Sharing, APartitionsCapIsForAllUsersAndSmallJobsDoNotKeepAWideOneOut) {
    config.partitions.push_back({.name = "small", .max_cpus = 4});
    add({.cpus = 2, .partition = "small"});
    pass();
    const Id wide = add({.cpus = 4, .uid = 1001, .partition = "small"});
    add({.uid = 1002, .partition = "small"});
    const Id outside = add({.cpus = 14, .uid = 1002});
    EXPECT_THAT(pass(), ElementsAre(outside));
    EXPECT_EQ(await_start(wide), 1h);
}

TEST_F(Sharing, AJobWithoutMemoryDoesNotGetRoundACapOnIt) {
    limits[1000].max_memory = mebibyte * (all_mebibytes() / 2);
    const Id first = add({.cpus = 8});
    const Id second = add({.cpus = 1});
    EXPECT_THAT(pass(), ElementsAre(first));
    EXPECT_THAT(why(second), HasSubstr("MaxMemPerUser="));
}

TEST_F(Sharing, CpusAreKeptForIdleGpus) {
    config.cpus_per_gpu = 2;
    const Id most = add({.cpus = 10});
    const Id more = add({.cpus = 1});
    const Id greedy = add({.cpus = 3, .gpus = 1});
    const Id modest = add({.cpus = 2, .gpus = 1});
    EXPECT_THAT(pass(), ElementsAre(most, modest));
    EXPECT_EQ(why(more), "1 CPU (0 free; CPUsPerGPU= keeps 6 for idle GPUs)");
    EXPECT_FALSE(job(greedy).started);
}

TEST_F(Sharing, AUserOfTwiceTheWeightGetsTwiceAsMuch) {
    limits[1001].weight = 2;
    for (const uid_t uid : {1000U, 1001U})
        for (int count = 0; count < 16; ++count)
            add({.uid = uid});
    const std::vector<Id> started = pass();
    EXPECT_EQ(std::ranges::count(started, 1000, [&](const Id& id) { return job(id).uid; }), 6);
}

TEST_F(Sharing, ScavengersAreFrozenForCpusAndGoOnAfterwards) {
    limits[2000].max_cpus = 1;
    const Id wide = scavenge({.cpus = 12, .limit = 2h});
    const Id narrow = scavenge({.cpus = 2, .limit = 2h});
    EXPECT_EQ(await_start(add({.cpus = 4})), 0s);
    EXPECT_TRUE(is_frozen(narrow));
    EXPECT_FALSE(is_frozen(wide));
    EXPECT_EQ(shares_held(situation()).count(2000), 0);
    advance_to(next_end());
    pass();
    EXPECT_EQ(find(narrow)->first, 3h);
    EXPECT_EQ(orders_given[OrderKind::Evict], 0);
}

TEST_F(Sharing, ForAGpuTheScavengerThatLosesLeastIsRequeued) {
    const Id old = scavenge({.limit = 9h, .gpus = 2});
    advance_to(1h);
    const Id young = scavenge({.limit = 9h, .gpus = 1});
    advance_to(2h);
    EXPECT_EQ(await_start(add({.gpus = 1})), job(young).dies_in);
    EXPECT_EQ(job(young).evictions, 1);
    EXPECT_EQ(job(old).evictions, 0);
}

TEST_F(Sharing, ForMemoryAScavengerIsParkedIfSwapTakesItAndElseRequeued) {
    const Wish most{.limit = 2h, .mebibytes = all_mebibytes() * 3 / 4};
    const Id scavenger = scavenge(most);
    EXPECT_LT(await_start(add(most)), 1min);
    EXPECT_TRUE(is_frozen(scavenger));
    advance_to(next_end());
    pass();
    EXPECT_FALSE(is_frozen(scavenger));
    EXPECT_EQ(job(scavenger).evictions, 0);

    swap_speed = {};
    EXPECT_LT(await_start(add(most)), 1min);
    EXPECT_EQ(job(scavenger).evictions, 1);
}

TEST_F(Sharing, WhatAScavengerHasGivenUpGoesToTheJobThatItWasFor) {
    scavenge({.gpus = 3});
    use.node_seconds[1000] = 1e6;
    const Id heavy = add({.gpus = 3});
    pass();
    add({.uid = 1001, .gpus = 3});
    EXPECT_EQ(await_start(heavy), 10s);
}

TEST_F(Sharing, OrdinaryJobsMakeWayOnlyForAnUrgentOneThatCanThenStart) {
    const Id batch = add({.cpus = 8, .limit = 9h, .gpus = 1});
    const Id shell = add({.cpus = 8, .limit = 9h, .gpus = 2});
    job(shell).can_requeue = false;
    pass();
    const Id too_much = add({.uid = 1001, .gpus = 2, .tier = tier::urgent});
    pass();
    EXPECT_TRUE(orders_given.empty());
    EXPECT_THAT(why(too_much), HasSubstr("too few running jobs can make way"));
    EXPECT_EQ(await_start(add({.cpus = 16, .uid = 1002, .gpus = 1, .tier = tier::urgent})), 10s);
    EXPECT_EQ(job(batch).evictions, 1);
    EXPECT_TRUE(is_frozen(shell));
}

TEST_F(Sharing, AReservationKeepsItsPartFromOthersAndLendsItToScavengers) {
    book(1h, 3h, {{"gpus", 2}, {"cpus", 4}});
    const Id beside = add({.limit = {}, .gpus = 1});
    const Id endless = add({.limit = {}, .gpus = 1});
    const Id in_time = add({.limit = 1h, .gpus = 2});
    const Id own = add({.limit = 5h, .uid = 1001, .gpus = 2, .reservation = 7});
    EXPECT_THAT(pass(), ElementsAre(beside, in_time));
    EXPECT_EQ(why(endless), "the reservation class to end, since it has no --time");
    EXPECT_EQ(why(own), "its reservation, class, to begin");
    EXPECT_EQ(forecast(situation(), plan), (std::map<Id, Usec>{{own, 1h}, {endless, 3h}}));
    lines.withdraw(own);
    advance_to(1h);
    scavenge({.gpus = 2});
    const Id late = add({.limit = 5h, .uid = 1001, .gpus = 2, .reservation = 7});
    EXPECT_EQ(await_start(late), 10s);
    EXPECT_EQ(find(late)->second.end, 3h);
    EXPECT_EQ(cuts_into(situation(), beside, std::nullopt), nullptr);
}

TEST_F(Sharing, NoJobIsGivenMoreTimeThanAReservationLeaves) {
    book(2h, 3h, {});
    const Id before = add({});
    pass();
    EXPECT_EQ(cuts_into(situation(), before, 2h), nullptr);
    EXPECT_NE(cuts_into(situation(), before, 2h + 1s), nullptr);
}

TEST_F(Sharing, ScavengersHaveTheNodeUntilAPlannedDrain) {
    plan_drain(1h);
    const Id scavenger = scavenge({.limit = {}});
    run({}, [](const std::vector<Id>&) {});
    EXPECT_EQ(job(scavenger).evictions, 1);
    EXPECT_TRUE(running.empty());
    EXPECT_LE(now, 1h);
}

TEST_F(Sharing, ASweepGivesSlotsToAnotherUserAndTakesThemBack) {
    const Id sweep = add({.cpus = 16, .limit = {}, .sweep = true});
    const Id own = add({});
    pass();
    EXPECT_EQ(await_start(add({.cpus = 3, .uid = 1001})), job(sweep).command_takes);
    EXPECT_EQ(job(sweep).slot_use.closed.size(), 3);
    EXPECT_FALSE(job(own).started);
    lines.withdraw(own);
    advance_to(next_end());
    pass();
    EXPECT_TRUE(job(sweep).slot_use.closed.empty());
}

TEST_F(Sharing, ASweepAndAnotherUsersManyJobsEachGetAboutHalf) {
    add({.cpus = 16, .limit = 100h, .sweep = true});
    pass();
    for (int count = 0; count < 500; ++count)
        add({.limit = 5min, .uid = 1001});
    for (pass(); now < 3h; pass())
        advance_to(next_event());
    EXPECT_NEAR(use.of(1000) / use.of(1001), 1, 0.1);
}

/// What must hold after every pass, whatever is configured.
class Umpire {
public:
    explicit Umpire(Simulation& node) : node_(node) {
        node.on_plan = [this](const Plan& before) {
            if (testing::Test::HasFailure())
                return;
            const Situation seen = node_.situation();
            check_holdings(seen);
            check_newcomers(before);
        };
    }

    /// Without the scavengers, no further job would start.
    void check_scavengers_delay_nobody() const {
        Situation seen = node_.situation();
        const Plan with = schedule(seen, node_.plan);
        std::erase_if(seen.running, [](const Holding& job) { return job.scavenges(); });
        seen.ignores_scavengers = true;
        for (const auto& [id, holding] : schedule(seen, node_.plan).starts)
            ASSERT_TRUE(gets_resources(with, id)) << id.title() << " waits for scavengers, or "
                                                  << explain(node_.situation(), with, id).text;
    }

    int64_t waits_for_way = 0;

private:
    static bool gets_resources(const Plan& plan, const Id& id) {
        return std::ranges::count(plan.starts, id, &Plan::Start::job) > 0 ||
               std::ranges::any_of(plan.newcomers,
                                   [&](const auto& each) { return each.running.job == id; });
    }

    void check_holdings(const Situation& seen) const {
        CpuSet cpus;
        std::set<std::string> gpus;
        Amounts all;
        Amounts outside;
        std::map<uid_t, int> capped;
        int debugging = 0;
        for (const Holding& job : seen.running) {
            const Grant& grant = *job.grant;
            // An evicted job may share its CPUs while it saves its work.
            const CpuSet own = job.is_frozen() || job.is_ending ? CpuSet() : grant.held;
            ASSERT_FALSE(cpus.meets(own)) << job.job.title();
            cpus = cpus | own;
            for (const Gpu& gpu : grant.gpus)
                ASSERT_TRUE(gpus.insert(gpu.name).second);
            const auto parked = job.is_frozen() ? job.yielding->resident : std::nullopt;
            add_to(all, kind::memory, parked.value_or(memory_of(grant)).count());
            add_to(all, "license/a", amount_of(grant.counted, "license/a"));
            if (job.scavenges())
                continue;
            ASSERT_LE(capped[job.uid] += grant.charged_cpus,
                      node_.limits[job.uid].max_cpus.value_or(INT_MAX));
            ASSERT_LE(debugging += grant.partition == "debug" ? grant.charged_cpus : 0, 6);
            if (find_reservation(seen.reservations, grant.reservation))
                continue;
            add_to(outside, kind::cpus, own.count());
            add_to(outside, kind::gpus, std::ssize(grant.gpus));
        }
        ASSERT_LE(amount_of(all, kind::memory), node_.hardware.topology.memory().count());
        ASSERT_LE(amount_of(all, "license/a"), 2);
        for (const Reservation& each : seen.reservations) {
            if (!each.covers(seen.now))
                continue;
            ASSERT_LE(amount_of(outside, kind::cpus), 16 - amount_of(each.amounts, kind::cpus));
            ASSERT_LE(amount_of(outside, kind::gpus), 3 - amount_of(each.amounts, kind::gpus));
        }
    }

    void check_newcomers(const Plan& before) {
        const Plan& plan = node_.plan;
        const bool slot_waits = std::ranges::any_of(plan.slots, [&](const auto& each) {
            return !node_.job(each.first).slot_use.closed.empty();
        });
        for (const Plan::Order& order : plan.orders)
            ASSERT_TRUE(!plan.newcomers.empty() || slot_waits || order.kind == OrderKind::Freeze ||
                        order.kind == OrderKind::GoOn);
        for (const Plan::Newcomer& each : before.newcomers) {
            const Id& id = each.running.job;
            ASSERT_TRUE(gets_resources(plan, id))
                << "others made way for " << id.title() << " in vain";
            ASSERT_LE(node_.now - each.since, Partition().grace) << id.title();
            waits_for_way += std::ranges::count(plan.starts, id, &Plan::Start::job);
        }
    }

    Simulation& node_;
};

/// Gives some of a lab's jobs a partition, a licence, an administrator's favour or slots, and books
/// a class every few days.
std::vector<SimulatedJob> shared_workload(Simulation& node, size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<SimulatedJob> workload = lab_workload(count * 7 / 8, 0.5, seed);
    std::map<std::string, SharedDemand> demands;
    for (SimulatedJob& job : workload) {
        Demand demand = *job.demand;
        Resources& asked = demand.resources;
        const int dice = between(random, 0, 99);
        if (dice < 10 && charged_cpus(asked) <= 4)
            demand.partition = "debug";
        else if (dice < 15)
            demand.counted = {{"license/a", 1}};
        else if (dice < 17)
            job.tier = dice == 15 ? tier::first : tier::urgent;
        else if (job.uid == 1 && dice < 40 && !asked.exclusive)
            asked.sweep = true;
        job.can_requeue = random() % 5 != 0;
        SharedDemand& shared = demands[to_json(to_value(demand))];
        job.demand = shared = shared ? shared : std::make_shared<Demand>(demand);
    }
    for (Usec start = 48h, last = workload.back().submitted; start < last; start += 100h) {
        const Reservation booked{start.count(), "class", start,
                                 start + 3h,    false,   {{"cpus", 6}, {"gpus", 2}}};
        // As an administrator can only while no job is in the way.
        node.at(start - 24h, [&node, booked] {
            const Situation seen = node.situation();
            const Pool pool(node.hardware, node.config);
            Calendar calendar({&booked, 1}, pool, node.now);
            for (const Holding& job : seen.running)
                if (!job.scavenges())
                    calendar.hold(job);
            for (const Plan::Newcomer& each : node.plan.newcomers)
                calendar.hold(each.running);
            if (calendar.leaves_whole(booked))
                node.reservations.push_back(booked);
        });
        Demand exercise{.resources = tasks(2), .time_limit = 20min, .reservation = booked.serial};
        exercise.resources.gpus = 1;
        for (int student = 0; student < 6; ++student)
            workload.push_back(
                {20, std::make_shared<Demand>(exercise), 15min, start + 10min * student});
    }
    std::ranges::stable_sort(workload, {}, &SimulatedJob::submitted);
    add_scavengers(workload, 0.25, seed);
    return workload;
}

void simulate_sharing(size_t count, Bytes swap_speed, unsigned seed) {
    Simulation node;
    node.swap_speed = swap_speed;
    node.config.partitions.push_back({.name = "debug", .priority = 10, .max_cpus = 6});
    node.config.licenses = {{"license/a", 2}};
    node.limits[4].max_cpus = 8;
    node.limits[5].weight = 3;
    Umpire umpire(node);
    int passes = 0;
    node.run(shared_workload(node, count, seed), [&](const std::vector<Id>&) {
        if (++passes % 10 == 0 && !testing::Test::HasFailure())
            umpire.check_scavengers_delay_nobody();
    });
    EXPECT_GE(node.jobs.size(), count);
    EXPECT_TRUE(node.lines.users().empty());
    EXPECT_TRUE(node.running.empty()) << "a job is frozen for good";
    for (const OrderKind kind : {OrderKind::Freeze, OrderKind::Park, OrderKind::Evict})
        EXPECT_GE(node.orders_given[kind], count / 200);
    EXPECT_GE(umpire.waits_for_way, count / 200);
    EXPECT_GE(node.slots_closed, count / 1000);
}

TEST(Simulation, NothingIsOversubscribedNoReservationIsBrokenAndNoJobMakesWayInVain) {
    simulate_sharing(simulated_jobs, mebibyte * 100, 1);
}

TEST(Simulation, TheSameHoldsWithSlowSwapAndWithNone) {
    simulate_sharing(simulated_jobs / 10, mebibyte, 2);
    simulate_sharing(simulated_jobs / 10, {}, 3);
}

} // namespace
} // namespace corral
