#include "job/stopping.h"
#include "world.h"

namespace corral {
namespace {

struct Commands : testing::Test, World {
    Id add(const Submitted& job) {
        const Id id = submit(job);
        settle();
        return id;
    }
    std::string limit(const std::string& targets, Usec time, uid_t by = 1000) {
        Changes changes;
        changes.time_limit = time;
        return order(Verb::Update, targets, by, changes);
    }
};

TEST_F(Commands, ANewTimeLimitReachesAnArraysRunningAndWaitingElements) {
    add({.cpus = 8, .time_limit = 1min, .array = "1-3"});
    EXPECT_EQ(limit("1", 1h), "");
    finish(job_of("1_1"));
    settle();
    EXPECT_EQ(running(), "1_2 1_3");
    for (const auto& [job, status] : keepers)
        EXPECT_EQ(status.record.time_limit, 1h);
}

TEST_F(Commands, AHeldArraysRequeuedElementsAreHeld) {
    add({.cpus = 8, .array = "1-3"});
    EXPECT_EQ(order(Verb::Hold, "1", 0), "");
    EXPECT_EQ(order(Verb::Requeue, "1", 0), "");
    EXPECT_EQ(standing("1_1") + standing("1_2") + standing("1_3"), "heldheldheld");
    EXPECT_THAT(order(Verb::Release, "1"), HasSubstr("administrator"));
    EXPECT_EQ(running(), "");
    order(Verb::Release, "1", 0);
    EXPECT_EQ(running(), "1_1 1_2");
}

TEST_F(Commands, RequeuedElementsKeepTheirPlace) {
    for (const char* array : {"1-9", "1-9%2"}) {
        const std::string id = add({.cpus = 8, .array = array}).text();
        for (int round = 0; round < 20; ++round) {
            order(Verb::Requeue, id);
            ASSERT_EQ(running(), format("{0}_1 {0}_2", id));
        }
        order(Verb::Cancel, id);
    }
}

TEST_F(Commands, ManyElementsAreHeldReleasedAndCancelledWithoutARow) {
    const Id array = add({.cpus = 16, .array = "1-1000000"});
    EXPECT_EQ(order(Verb::Hold, "1_[1-500000]"), "");
    EXPECT_EQ(order(Verb::Cancel, "1_[500001-4000000:2]"), "");
    restart();
    settle();
    EXPECT_EQ(disk.size(), 2);
    EXPECT_EQ(standing("1_7") + standing("1_500001"), "heldgone");
    finish(job_of("1_1"));
    settle();
    EXPECT_EQ(running(), "1_500002");
    order(Verb::Release, "1_[100-200]");
    order(Verb::Cancel, "1_500002");
    EXPECT_EQ(running(), "1_100");
    order(Verb::Cancel, "1");
    EXPECT_EQ(last_record(array).state, State::Cancelled);
    EXPECT_EQ(IndexSet::parse(last_record(array).array.value().unstarted).size(), 1'000'000 - 3);
}

TEST_F(Commands, ReleasingAPartOfAHeldArrayLeavesTheRestHeld) {
    add({.array = "1-100%1", .held = true});
    order(Verb::Release, "1_[51-100]");
    EXPECT_EQ(running() + standing("1_50"), "1_51held");
}

TEST_F(Commands, ATargetThatIsNotThereGetsOneRefusal) {
    add({.array = "1-3", .held = true});
    EXPECT_THAT(order(Verb::Hold, "9_[0-4000000] 1 1_[7-4000000]"), HasSubstr("job 9_[0-4000000]"));
    EXPECT_EQ(refused.size(), 2);
    EXPECT_EQ(refused.at(0).code, ErrorCode::NoSuchJob);
}

TEST_F(Commands, AJobThatAStepHasJoinedStillWaitsInItsRow) {
    const Id holder = add({.cpus = 16});
    const Id job = add({.kind = Entry::Kind::Detached});
    bool has_keeper = false;
    raise(jobs::Join{job, [&](const Error*) { has_keeper = keepers.contains(job); }});
    settle();
    EXPECT_TRUE(has_keeper);
    EXPECT_EQ(order(Verb::Hold, job.text()), "");
    finish(holder);
    restart();
    settle();
    EXPECT_EQ(standing(job.text()), "held");
    finish(job, {State::Lost, "the node went down"});
    order(Verb::Release, job.text());
    EXPECT_EQ(standing(job.text()), "running");
}

TEST_F(Commands, AJobThatWaitsInItsKeeperWithNoRowIsAdmitted) {
    Status& waiting = keepers[Id(7)];
    waiting.record.id = Id(7);
    waiting.record.uid = 1000;
    restart();
    settle();
    EXPECT_EQ(running(), "7");
}

TEST_F(Commands, AnOwnersNewTimeLimitNeverDelaysAnotherUsersReservation) {
    add({.uid = 1002, .cpus = 8, .time_limit = 1h});
    add({.uid = 1001, .cpus = 16, .time_limit = 1h});
    add({.time_limit = 10min});
    ASSERT_EQ(running(), "1 3");
    EXPECT_THAT(limit("3", 0s), HasSubstr("would delay job 2"));
    EXPECT_THAT(limit("3", 61min), HasSubstr("would delay job 2"));
    EXPECT_EQ(limit("3", 1h), "");
    EXPECT_EQ(keepers.at(Id(3)).record.time_limit, 1h);
    EXPECT_EQ(limit("3", 0s, 0), "");
}

TEST_F(Commands, AnOwnersSuspensionEndsWhenAnotherUserWaits) {
    add({.cpus = 8, .time_limit = 1h});
    order(Verb::Suspend, "1");
    add({.cpus = 16});
    EXPECT_EQ(standing("1"), "suspended");
    add({.uid = 1001, .cpus = 16});
    EXPECT_EQ(standing("1"), "running");
    EXPECT_THAT(order(Verb::Suspend, "1"), HasSubstr("while other users' jobs wait"));
}

TEST_F(Commands, AnAdministratorsSuspensionIsNotTheOwnersToEnd) {
    add({.time_limit = 1h});
    order(Verb::Suspend, "1", 0);
    add({.uid = 1001, .cpus = 16});
    restart();
    settle();
    EXPECT_THAT(order(Verb::Resume, "1"), HasSubstr("an administrator has suspended"));
    EXPECT_EQ(standing("1"), "suspended");
    order(Verb::Resume, "1", 0);
    EXPECT_EQ(standing("1"), "running");
}

TEST_F(Commands, EachUsersJobsAreFoundInOrderAmongTheOthers) {
    for (int i = 0; i < 200; ++i)
        submit({.uid = i < 70 || i % 3 == 0 ? 1000U : 1001U, .held = true});
    settle();
    for (int job = 1; job <= 200; ++job)
        if ((job >= 64 && job < 128) || job % 5 == 0)
            order(Verb::Cancel, std::to_string(job), 0);
    for (const uid_t uid : {1000U, 1001U, 1002U}) {
        std::vector<Id> expected;
        for (const auto& [id, entry] : queue().entries())
            if (entry.uid == uid)
                expected.push_back(id);
        std::vector<Id> found;
        for (auto id = queue().next_after(Id(), uid); id; id = queue().next_after(*id, uid))
            found.push_back(*id);
        EXPECT_EQ(found, expected);
        EXPECT_EQ(found.empty(), uid == 1002);
    }
}

TEST_F(Commands, ADeadlineEndsTheWaitOfAllThatCanNoLongerMeetItAndShortensTheRest) {
    add({.cpus = 16});
    add({.time_limit = 1h, .array = "1-3"});
    add({.time_limit = 1h, .held = true});
    add({});
    Changes changes;
    changes.deadline = now.wall + 3h;
    EXPECT_EQ(order(Verb::Update, "2 3 4", 1000, changes), "");
    pass_time(119min);
    settle();
    EXPECT_EQ(queue().entries().size(), 4);
    restart();
    pass_time(2min);
    settle();
    EXPECT_EQ(last_record(Id(2)).reason, missed_deadline);
    EXPECT_EQ(last_record(Id(3)).reason, missed_deadline);
    finish(Id(1));
    settle();
    EXPECT_EQ(keepers.at(Id(4)).record.time_limit, 59min);
}

} // namespace
} // namespace corral
