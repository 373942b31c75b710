#include "base/text.h"
#include "world.h"

#include <algorithm>

namespace corral {
namespace {

struct Dependencies : testing::Test, World {
    Id add(const std::string& dependency = {}, const std::string& array = {},
           const std::string& name = "job", uid_t uid = 1000) {
        const Id job = submit({.uid = uid, .dependency = dependency, .array = array, .name = name});
        settle();
        return job;
    }
    void end(const std::string& job, int code = 0) {
        finish(job_of(job), code);
        settle();
    }
    std::string standings(const std::string& ids) {
        std::vector<std::string> all;
        for (const std::string& id : words(ids))
            all.push_back(standing(id));
        return join(all, " ");
    }
};

struct EachFate : Dependencies, testing::WithParamInterface<int> {};

TEST_P(EachFate, DecidesEachKindOfDependency) {
    submit({.held = true});
    for (const char* kind : {"after", "afterok", "afternotok", "afterany", "aftercorr"})
        add(format("{}:1", kind));
    EXPECT_EQ(standings("2 3 4 5 6"), "dependency dependency dependency dependency dependency");
    order(Verb::Release, "1");
    EXPECT_EQ(standings("2 3 4 5 6"), "running dependency dependency dependency dependency");
    end("1", GetParam());
    EXPECT_EQ(standings("3 4 5 6"), GetParam() == 0
                                        ? "running dependency-failed running running"
                                        : "dependency-failed running running dependency-failed");
}

INSTANTIATE_TEST_SUITE_P(ExitCodes, EachFate, testing::Values(0, 1));

TEST_F(Dependencies, AllNeedsEveryTermAndAnyNeedsOne) {
    add();
    add();
    add("afterok:1:2");
    add("afterok:1?afterok:2");
    end("1", 1);
    EXPECT_EQ(standings("3 4"), "dependency-failed dependency");
    end("2");
    EXPECT_EQ(standing("4"), "running");
}

TEST_F(Dependencies, AfterWaitsItsMinutesFromTheStart) {
    add();
    add("after:1+2");
    pass_time(119s);
    settle();
    EXPECT_EQ(standing("2"), "begin-time");
    pass_time(1s);
    settle();
    EXPECT_EQ(standing("2"), "running");
}

TEST_F(Dependencies, ASingletonWaitsForItsUsersEarlierJobsOfItsName) {
    add({}, {}, "a");
    state.closed = "a drain";
    add("singleton", {}, "a");
    add("singleton", {}, "a");
    add("singleton", {}, "b");
    add("singleton", {}, "a", 1001);
    EXPECT_EQ(standings("2 3 4 5"), "dependency dependency node node");
    end("1");
    EXPECT_EQ(standings("2 3"), "node dependency");
    Changes changes;
    changes.name = "c";
    order(Verb::Update, "2", 1000, changes);
    EXPECT_EQ(standings("2 3"), "node node");
    changes.name = "a";
    order(Verb::Update, "2", 1000, changes);
    EXPECT_EQ(standings("2 3"), "node dependency");
}

TEST_F(Dependencies, AnArrayEndsWithItsLastElementAndHasTheHighestExitCode) {
    const Id array = add({}, "1-3");
    const Id on_one = add("afterok:1_2");
    end("1_1", 3);
    end("1_2");
    EXPECT_EQ(standing(on_one.text()), "running");
    EXPECT_FALSE(history.contains(array));
    end("1_3", 7);
    EXPECT_EQ(last_record(array).exit_status(), 7);
    EXPECT_EQ(last_record(array).array.value().failed, "1,3");
}

TEST_F(Dependencies, AftercorrLetsEachElementGoWithItsCounterpart) {
    add({}, "1-3");
    const std::string second = add("aftercorr:1", "1-3").text();
    end("1_3");
    EXPECT_EQ(running(), format("1_1 1_2 {}_3", second));
    EXPECT_EQ(standing(second), "dependency");
    end("1_1", 1);
    end("1_2");
    const std::string late = add("aftercorr:1", "1-3").text();
    EXPECT_EQ(running(), format("{0}_3 {0}_2 {1}_2 {1}_3", second, late));
    EXPECT_EQ(standings(second + " " + late), "dependency-failed dependency-failed");
}

TEST_F(Dependencies, AJobCannotComeToWaitForItself) {
    submit({.held = true});
    add("afterok:1");
    add("afterany:2");
    Changes changes;
    changes.dependency = "afterok:3";
    EXPECT_THAT(order(Verb::Update, "1", 1000, changes), HasSubstr("wait for itself"));
    changes.dependency = "afterok:1";
    EXPECT_EQ(order(Verb::Update, "3", 1000, changes), "");
}

TEST_F(Dependencies, ItsOwnerHearsOnceThatOneHasFailed) {
    add();
    add("afterok:1");
    end("1", 1);
    restart();
    order(Verb::Hold, "2");
    EXPECT_EQ(std::ranges::count(news, jobs::News::Kind::Doomed, &jobs::News::kind), 1);
}

TEST_F(Dependencies, TermsThatWereMetReachTheDiskBeforeTheHistoryCanForgetThem) {
    std::string terms = "afterok";
    for (int job = 1; job <= 16; ++job)
        terms += format(":{}", add());
    const Id last = add(terms);
    end("1");
    pass_time(11min);
    settle();
    history.clear();
    restart();
    for (int job = 2; job <= 16; ++job)
        end(std::to_string(job));
    EXPECT_EQ(standing(last.text()), "running");
}

} // namespace
} // namespace corral
