#include "corrald/store/queue_store.h"
#include "jobs/endings.h"
#include "world.h"

namespace corral {
namespace {

struct Faults : testing::Test, World {};

TEST_F(Faults, AMissingUsersJobsWaitAndThenRunWhileOthersGoOn) {
    submit({.cpus = 16, .array = "1-2"});
    submit({.uid = 1001});
    names.erase(1000);
    settle();
    EXPECT_EQ(running() + standing("1_1") + standing("1_2"), "2nodenode");
    names[1000] = "ann";
    finish(Id(2));
    settle();
    EXPECT_EQ(running(), "1_1");
    EXPECT_EQ(keepers.begin()->second.record.restarts, 0);
}

TEST_F(Faults, AJobThatTheNodeCannotStartWaitsAndLosesNoRun) {
    launches_fail = true;
    const Id job = submit({});
    for (int attempt = 0; attempt < 20; ++attempt) {
        pass_time(20s);
        settle();
        ASSERT_THAT(reason_of(*queue().find(job)).text, HasSubstr("its disk is full"));
    }
    launches_fail = false;
    pass_time(20s);
    settle();
    EXPECT_EQ(keepers.at(job).record.restarts, 0);
    EXPECT_TRUE(history.empty());
}

TEST_F(Faults, OnlyAJobThatNeedsNoQueueStartsDuringTheBoot) {
    state.booting = "the boot";
    submit({.cpus = 16});
    settle();
    EXPECT_EQ(standing("1"), "node");
    finish(run_now({}).value());
    state.booting.clear();
    raise(jobs::NodeChanged{});
    settle();
    EXPECT_EQ(running(), "1");
}

TEST_F(Faults, AJobDoesNotRunAsWhoeverHasItsUidNow) {
    submit({.array = "1-3"});
    names[1000] = "newcomer";
    settle();
    EXPECT_THAT(order(Verb::Release, "1"), HasSubstr("administrator"));
    EXPECT_TRUE(begun.empty());
    order(Verb::Release, "1", 0);
    EXPECT_EQ(running(), "1_1 1_2 1_3");
}

TEST_F(Faults, WhatHasEndedDoesNotRunAgainFromABackup) {
    state.closed = "a drain";
    for (const char* array : {"", "", "1-3%1", "1-3"})
        submit({.array = array});
    submit({.dependency = "afterok:1"});
    settle();
    const auto backup = disk;
    order(Verb::Cancel, "2 4");
    state.closed.clear();
    order(Verb::Hold, "5");
    finish(Id(1));
    finish(job_of("3_1"));
    settle();
    disk = backup;
    restart();
    settle();
    EXPECT_EQ(running(), "5 3_2");
    EXPECT_EQ(standing("1") + standing("2") + standing("3_3") + standing("4"),
              "gonegonearray-limitgone");
}

TEST_F(Faults, OnlyAJobThatAllowedItRunsAgainAndNotForEver) {
    const Id once = submit({});
    const Id again = submit({.requeue = true});
    settle();
    finish(once, {State::Lost, "its keeper died"});
    for (int run = 0; run < most_interruptions; ++run) {
        finish(again, {State::Lost, "its keeper died"});
        settle();
    }
    EXPECT_EQ(standing(once.text()) + standing(again.text()), "goneheld");
}

TEST_F(Faults, TheSchedulerCountsWhatAJobWithoutALimitReallyHas) {
    machine.reserved_memory = machine.topology.memory() - gibibyte;
    const Id hog = run_now({}).value();
    raise(jobs::MemoryUsed{hog, mebibyte * 600});
    const Id job = submit({.held = true});
    Changes changes;
    changes.memory = mebibyte * 500;
    settle();
    order(Verb::Update, job.text(), 1000, changes);
    order(Verb::Release, job.text());
    EXPECT_EQ(reason_of(*queue().find(job)).text, "500 MiB of memory (424 MiB free)");
    raise(jobs::MemoryUsed{hog, mebibyte * 100});
    settle();
    EXPECT_EQ(standing(job.text()), "running");
}

TEST_F(Faults, RowsComeBackFromTheFileAndARequestGoesWithItsJob) {
    const TemporaryTree tree;
    submit({.array = "1-9%2", .name = std::string("\xff\0x", 3)});
    const Id after = submit({.dependency = "afterok:1?after:1+5"});
    settle();
    QueueChanges changes;
    for (const auto& [job, entry] : queue().entries())
        changes.entries[job] = std::make_unique<Entry>(entry.snapshot());
    changes.arrivals[after] = {"a secret", "token"};
    QueueStore(tree.path() + "/queue.db").write(changes);

    QueueStore store(tree.path() + "/queue.db");
    size_t rows = 0;
    store.read_entries([&](const Entry& entry) {
        ++rows;
        EXPECT_EQ(to_value(entry), to_value(*queue().find(entry.id)));
    });
    EXPECT_EQ(rows, 4);
    EXPECT_EQ(store.read_request(after), "a secret");
    changes = {};
    changes.entries[after] = nullptr;
    store.write(changes);
    EXPECT_THAT(error_of([&] { store.read_request(after); }), HasSubstr("missing"));
    EXPECT_EQ(store.read_tokens().at("token"), after);
}

} // namespace
} // namespace corral
