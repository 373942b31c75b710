// Who goes first, and who makes way, in the real core.
#include "world.h"

namespace corral {
namespace {

struct Turns : testing::Test, World {
    std::string put_first(const Id& job, uid_t by, bool preempt = false) {
        Changes changes;
        changes.first = true;
        changes.preempt = preempt;
        pass_time(1s);
        return order(Verb::Update, job.text(), by, changes);
    }
    /// Gives the refusal.
    std::string reserve(ReserveOptions options) {
        std::string refusal = "no answer";
        options.name = "class";
        options.users = std::vector<uid_t>{1001};
        jobs::Reserve event{std::move(options)};
        event.answer = [&](const Error* error) { refusal = error ? error->what() : ""; };
        raise(std::move(event));
        settle();
        return refusal;
    }
};

TEST_F(Turns, AnOwnerPutsAJobBeforeTheirOwnAndAnAdministratorBeforeAll) {
    const Id blocker = submit({.cpus = 16});
    settle();
    const Id others = submit({.uid = 1001, .cpus = 16});
    submit({.cpus = 16});
    const Id favourite = submit({.cpus = 16});
    const Id urgent = submit({.cpus = 16});
    settle();
    EXPECT_EQ(put_first(favourite, 1000), "");
    EXPECT_THAT(put_first(urgent, 1000, true), HasSubstr("only an administrator"));
    EXPECT_EQ(put_first(urgent, 0), "");
    restart();
    Id running_now = blocker;
    for (const Id& next : {urgent, others, favourite}) {
        settle();
        pass_time(1min);
        finish(std::exchange(running_now, next));
        settle();
        EXPECT_EQ(running(), next.text());
    }
}

TEST_F(Turns, AReloadReordersTheJobsThatWait) {
    const Id blocker = submit({.cpus = 16});
    for (int count = 0; count < 500; ++count)
        submit({.cpus = 16, .time_limit = 1min * (count + 1)});
    const Id last = submit({.cpus = 16, .partition = "debug"});
    settle();
    settings.partitions.push_back({"debug", false, 2});
    raise(jobs::NodeChanged{});
    settle();
    finish(blocker);
    settle();
    EXPECT_EQ(running(), last.text());
}

TEST_F(Turns, AScavengerThatEndsByItselfAsItIsEvictedDoesNotRunAgain) {
    machine.gpus = {gpu(0, "0-7")};
    const Id scavenger = submit({.partition = "scavenger", .gpus = 1});
    settle();
    const Id other = submit({.gpus = 1});
    while (queue().find(scavenger)->stage() != life::Stage::Recalled)
        ASSERT_TRUE(step());
    finish(scavenger);
    settle();
    EXPECT_EQ(standing(scavenger.text()), "gone");
    EXPECT_EQ(running(), other.text());
}

TEST_F(Turns, ARestartAtAnyPointLeavesNoJobFrozenAndLosesNone) {
    machine.gpus = {gpu(0, "0-7")};
    for (int steps = 0; steps < 60; ++steps) {
        const Id frozen = submit({.cpus = 15, .partition = "scavenger"});
        const Id evicted = submit({.partition = "scavenger", .gpus = 1});
        settle();
        const Id other = submit({.uid = 1001, .cpus = 16, .gpus = 1});
        for (int left = steps; left > 0 && step(); --left) {
        }
        restart();
        settle();
        if (queue().find(other)) {
            ASSERT_EQ(standing(frozen.text()), "suspended") << steps;
            EXPECT_EQ(last_record(evicted).preempted, true);
            finish(other);
            settle();
        }
        for (const Id& job : {frozen, evicted}) {
            ASSERT_EQ(standing(job.text()), "running") << steps;
            finish(job);
        }
        settle();
        EXPECT_EQ(history.at(frozen).size(), 1);
    }
}

TEST_F(Turns, AReservationOutlastsARestartAndLapsesOnlyWhenItHasNoJob) {
    const Id endless = submit({.cpus = 12});
    settle();
    ReserveOptions options;
    options.duration = 10h;
    options.cpus = 8;
    options.lapse = 10min;
    EXPECT_THAT(reserve(options), HasSubstr("job 1 may still run then"));
    finish(endless);
    settle();
    EXPECT_EQ(reserve(options), "");
    restart();
    const Id wide = submit({.cpus = 9});
    const Id own = submit({.uid = 1001, .reservation = reservations_on_disk.at(0).serial});
    for (const Usec span : {0min, 60min}) {
        pass_time(span);
        settle();
        EXPECT_EQ(running(), own.text());
    }
    EXPECT_EQ(keepers.at(own).record.time_limit, 10h);
    finish(own);
    for (const Usec span : {0min, 9min}) {
        pass_time(span);
        settle();
        EXPECT_EQ(standing(wide.text()), "reservation");
    }
    pass_time(1min);
    settle();
    EXPECT_EQ(running(), wide.text());
    EXPECT_TRUE(reservations_on_disk.empty());
}

} // namespace
} // namespace corral
