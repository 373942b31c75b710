#include "simulation.h"

#include <set>

namespace corral {
namespace {

using testing::IsEmpty;

struct Scheduler : testing::Test, Simulation {
    Id add(int cpus, std::optional<Usec> limit, uid_t uid = 1000, int gpus = 0, int nice = 0) {
        Demand demand{tasks(cpus), limit};
        demand.resources.gpus = gpus;
        return submit({uid, std::make_shared<Demand>(demand), limit.value_or(1000h), {}, nice});
    }
    std::string why(const Id& id) { return explain(situation(), plan, id).text; }
};

TEST_F(Scheduler, StartsAShortJobAheadOfAWideOneOnlyIfItEndsInTime) {
    add(10, 1h);
    const Id wide = add(16, 1h);
    const Id too_long = add(2, 61min);
    const Id unlimited = add(2, std::nullopt);
    const Id in_time = add(2, 1h);
    EXPECT_THAT(pass(), ElementsAre(Id(1), in_time));
    EXPECT_EQ(plan.promise.value().start, 1h);
    EXPECT_EQ(why(wide), "16 CPUs (6 free)");
    EXPECT_EQ(why(too_long), "its turn, after job 2");
    EXPECT_EQ(forecast(situation(), plan),
              (std::map<Id, Usec>{{wide, 1h}, {too_long, 2h}, {unlimited, 2h}}));
}

TEST_F(Scheduler, StartsALongJobThatNeedsNothingReserved) {
    add(2, 1h, 1000, 3);
    add(4, 1h, 1000, 1);
    const Id fits_beside = add(12, std::nullopt);
    add(1, std::nullopt);
    EXPECT_THAT(pass(), ElementsAre(Id(1), fits_beside));
}

TEST_F(Scheduler, LetsAnyJobPassAPromiseThatWaitsForAJobWithoutALimit) {
    submit({1000, std::make_shared<Demand>(Demand{tasks(1)}), 10h});
    const Id wide = add(16, std::nullopt);
    pass();
    EXPECT_FALSE(plan.promise.value().start);
    EXPECT_FALSE(forecast(situation(), plan).contains(wide));
    const Id passer = add(1, std::nullopt, 1001);
    EXPECT_THAT(pass(), ElementsAre(passer));

    // Once only those that passed are in its way, no more do, until that has lasted too long.
    advance_to(next_end());
    const Id later = add(1, std::nullopt, 1001);
    const Id limited = add(1, 1h, 1001);
    EXPECT_THAT(pass(), ElementsAre(limited));
    advance_to(next_end());
    EXPECT_THAT(pass(), IsEmpty());
    ASSERT_EQ(plan.next_pass, Plan::longest_idling);
    advance_to(Plan::longest_idling);
    EXPECT_THAT(pass(), ElementsAre(later));
}

TEST_F(Scheduler, KeepsAFewCpusForSuchAPromiseForHoursButNotForADay) {
    add(12, std::nullopt);
    add(16, std::nullopt);
    const Id small = add(1, std::nullopt);
    EXPECT_THAT(pass(), ElementsAre(Id(1)));
    advance_to(plan.next_pass.value());
    EXPECT_THAT(pass(), ElementsAre(small));
    EXPECT_LT(now, 24h);
}

TEST_F(Scheduler, FindsTheJobThatCanStartBehindAnyNumberThatCannot) {
    plan_drain(90min);
    for (int job = 0; job < 1000; ++job)
        add(1, 2h + 1min * job);
    const Id fits = add(1, 1min);
    EXPECT_THAT(pass(), ElementsAre(fits));
    EXPECT_THAT(why(Id(500)), HasSubstr("planned drain"));
    EXPECT_FALSE(plan.next_pass);
}

TEST_F(Scheduler, GivesOutAndReservesAKindThatItHasNeverHeardOf) {
    config.licenses = {{"seats", 3}};
    const auto wanting = [this](int seats, Usec limit) {
        Demand demand{tasks(1), limit};
        demand.counted = {{"seats", seats}};
        return submit({1000, std::make_shared<Demand>(demand), limit});
    };
    wanting(2, 1h);
    const Id all = wanting(3, 1h);
    wanting(1, 2h);
    const Id in_time = wanting(1, 1h);
    const Id too_many = wanting(4, 1h);
    EXPECT_THAT(pass(), ElementsAre(Id(1), in_time));
    EXPECT_EQ(why(all), "3 of seats (1 free)");
    EXPECT_THAT(why(too_many), HasSubstr("even the empty node lacks 4 of seats"));
    EXPECT_DOUBLE_EQ(shares_held(situation()).at(1000), 1);
}

TEST_F(Scheduler, KeepsTheSystemsMemoryFromJobsButRunsOneThatAsksForAll) {
    hardware.reserved_memory = mebibyte * 256;
    const auto wanting = [this](Bytes memory) {
        Demand demand{tasks(1), 1h};
        demand.resources.memory = memory;
        return submit({1000, std::make_shared<Demand>(demand)});
    };
    const Id most = wanting(hardware.topology.memory() - mebibyte * 300);
    const Id over = wanting(mebibyte * 100);
    const Id all = wanting(hardware.topology.memory());
    for (const Id& next : {most, over, all}) {
        EXPECT_THAT(pass(), ElementsAre(next));
        advance_to(next_end());
    }
}

TEST_F(Scheduler, StartsNoMoreJobsWithoutAMemoryLimitWhileTheirMemoryKeepsOneWaiting) {
    add(1, 1h);
    pass();
    running.begin()->second.memory_in_use = mebibyte * 16;
    Demand all{tasks(1), 1h};
    all.resources.memory = hardware.topology.memory();
    submit({1000, std::make_shared<Demand>(all)});
    add(1, 2h);
    const Id in_time = add(1, 1h);
    EXPECT_THAT(pass(), ElementsAre(in_time));
}

TEST_F(Scheduler, LetsUsersTakeTurnsAndTheLighterOneFirst) {
    use.node_seconds = {{1000, 10}, {1001, 0}};
    for (const uid_t uid : {1000U, 1000U, 1000U, 1001U, 1001U, 1001U})
        add(4, 1h, uid);
    EXPECT_THAT(pass(), ElementsAre(Id(4), Id(1), Id(5), Id(2)));
}

TEST_F(Scheduler, KeepsToTheOrderOfSubmissionIfToldTo) {
    config.order = Order::Submission;
    use.node_seconds = {{1000, 1e6}};
    for (const uid_t uid : {1000U, 1000U, 1001U})
        add(8, 1h, uid);
    EXPECT_THAT(pass(), ElementsAre(Id(1), Id(2)));
}

TEST_F(Scheduler, OrdersOneUsersJobsByNice) {
    add(16, 1h, 1000, 0, 5);
    add(16, 1h, 1000, 0, 0);
    EXPECT_THAT(pass(), ElementsAre(Id(2)));
}

TEST_F(Scheduler, LetsOthersPassAUserWhoIsAtACap) {
    limits[1000].max_gpus = 1;
    add(1, 1h, 1000, 1);
    const Id capped = add(1, 1h, 1000, 1);
    const Id without_gpu = add(1, 1h);
    const Id others = add(1, 1h, 1001, 1);
    EXPECT_THAT(pass(), testing::UnorderedElementsAre(Id(1), without_gpu, others));
    EXPECT_THAT(why(capped), HasSubstr("MaxGPUsPerUser=1"));
}

TEST_F(Scheduler, PassesOverAJobThatNoLongerFitsAndSaysWhy) {
    const Id wide = add(16, 1h);
    const Id small = add(1, std::nullopt);
    config.reserved_cpus = {0};
    EXPECT_THAT(pass(), ElementsAre(small));
    EXPECT_THAT(why(wide), HasSubstr("the node has only 15"));
    EXPECT_FALSE(plan.promise);
}

TEST_F(Scheduler, StartsOnlyWhatEndsBeforeAPlannedDrain) {
    plan_drain(90min);
    add(8, 1h);
    const Id too_late = add(16, 1h);
    const Id unlimited = add(1, std::nullopt);
    const Id just = add(8, 90min);
    EXPECT_THAT(pass(), ElementsAre(Id(1), just));
    EXPECT_THAT(why(too_late), HasSubstr("planned drain"));
    EXPECT_THAT(why(unlimited), HasSubstr("planned drain"));
}

TEST_F(Scheduler, LooksAtOneOfAHundredThousandEqualJobsAndFindsTheShortOneBehindThem) {
    add(15, 1h);
    const auto wide = std::make_shared<Demand>(Demand{tasks(16), 1h});
    for (int i = 0; i < 100'000; ++i)
        submit({1000, wide});
    const Id last = add(1, 1min);
    EXPECT_THAT(pass(), ElementsAre(Id(1), last));
    EXPECT_EQ(plan.reasons.size(), 1);
}

TEST_F(Scheduler, GivesAHeavyUsersJobItsTurnThoughLighterUsersNeverStop) {
    use.node_seconds = {{1000, 1e12}};
    const Id heavy = add(16, 1h);
    for (uid_t uid = 2000; !job(heavy).started; ++uid) {
        add(16, 1h, uid);
        add(16, 1h, uid);
        pass();
        advance_to(next_end());
        ASSERT_LT(now, Plan::patience + 4h);
    }
    EXPECT_GE(now, Plan::patience);
}

/// What must hold after every pass.
struct Referee {
    void check_holdings() const {
        CpuSet cpus;
        std::set<std::string> gpus;
        Bytes memory;
        std::map<uid_t, std::pair<int, int>> held;
        for (const auto& [end, job] : node.running) {
            ASSERT_FALSE(cpus.meets(job.grant->held));
            cpus = cpus | job.grant->held;
            for (const Gpu& gpu : job.grant->gpus)
                ASSERT_TRUE(gpus.insert(gpu.name).second);
            memory = memory + memory_of(*job.grant);
            ASSERT_LE(held[job.uid].first += job.grant->charged_cpus,
                      node.limits[job.uid].max_cpus.value_or(16));
            ASSERT_LE(held[job.uid].second += static_cast<int>(job.grant->gpus.size()),
                      node.limits[job.uid].max_gpus.value_or(3));
        }
        ASSERT_LE(memory, node.hardware.topology.memory());
    }

    void check_promises(const std::vector<Id>& started) {
        for (const Id& id : started)
            kept += promised.erase(id);
        for (const Id& id : std::exchange(node.put_off, {}))
            promised.erase(id);
        if (const auto& promise = node.plan.promise; promise && promise->start)
            promised.emplace(promise->job, *promise->start);
        for (const auto& [id, time] : promised)
            ASSERT_LT(node.now, time) << "the promise of job " << id.text() << " was delayed";
    }

    /// Once a job is its user's first, it waits at most until it is overdue, and then for one
    /// promise and one run for each user.
    void check_starvation() {
        for (const auto& [uid, user] : node.lines.users()) {
            auto& [first, since] = firsts[uid];
            if (const Id now_first = user.heads.begin()->first.job;
                std::exchange(first, now_first) != now_first)
                since = node.now;
            ASSERT_LT(node.now - since, Plan::patience + (simulated_users + 2) * longest_run);
        }
    }

    void check_idling() {
        for (const auto& [cpu, since] : idle_since)
            ASSERT_LT(node.now - since, 24h) << "CPU " << cpu << " idles while a job fits";
        Pool pool(node.hardware, node.config);
        CpuSet held;
        for (const auto& [end, job] : node.running) {
            pool.hold(job);
            held = held | job.grant->held;
        }
        bool one_fits = false;
        for (const auto& [uid, user] : node.lines.users())
            for (const auto& [turn, line] : user.heads)
                one_fits = one_fits || pool.place({uid, node.limits[uid], *line->demand}).grant;
        for (int cpu = 0; cpu < 16; ++cpu) {
            if (one_fits && !held.meets({cpu}))
                idle_since.emplace(cpu, node.now);
            else
                idle_since.erase(cpu);
        }
    }

    Simulation& node;
    Usec longest_run = longest_simulated_run;
    std::map<int, Usec> idle_since = {};
    std::map<Id, Usec> promised = {};
    size_t kept = 0;
    std::map<uid_t, std::pair<Id, Usec>> firsts = {};
};

void simulate(size_t count, double load, Order order, unsigned seed) {
    Simulation node;
    node.config.order = order;
    node.limits[4].max_cpus = 8;
    node.limits[2].max_gpus = 2;
    Referee referee{node};
    node.run(lab_workload(count, load, seed), [&](const std::vector<Id>& started) {
        if (testing::Test::HasFailure())
            return;
        referee.check_holdings();
        referee.check_promises(started);
        referee.check_starvation();
    });
    EXPECT_THAT(node.lines.users(), IsEmpty());
    EXPECT_GT(referee.kept, count / 20);
}

TEST(Simulation, NothingIsOversubscribedNoPromiseIsDelayedAndNoJobStarves) {
    simulate(simulated_jobs / 4, 0.8, Order::Fair, 1);
}

TEST(Simulation, NobodyStarvesAndNoCpuIdlesForADayThoughUsersExtendSuspendAndGiveNoLimit) {
    std::vector<SimulatedJob> workload = lab_workload(simulated_jobs / 5, 0.4, 4);
    std::mt19937 random(4);
    for (SimulatedJob& job : workload) {
        job.trick = static_cast<SimulatedJob::Trick>(random() % 4 == 0 ? random() % 4 : 0);
        if (!job.demand->time_limit && job.demand->resources.cpu_count() <= 4 && random() % 20 == 0)
            job.runs_for = 1h * between(random, 24, 72);
    }
    Simulation node;
    Referee referee{node, 72h};
    node.run(workload, [&](const std::vector<Id>& started) {
        if (testing::Test::HasFailure())
            return;
        referee.check_holdings();
        referee.check_promises(started);
        referee.check_starvation();
        referee.check_idling();
    });
    EXPECT_THAT(node.lines.users(), IsEmpty());
    EXPECT_GT(std::min(node.tricks_played, node.tricks_refused), workload.size() / 100);
}

TEST(Simulation, TheSameHoldsUnderOverloadAndInTheOrderOfSubmission) {
    simulate(simulated_jobs / 20, 2, Order::Fair, 2);
    simulate(simulated_jobs / 20, 0.6, Order::Submission, 3);
}

} // namespace
} // namespace corral
