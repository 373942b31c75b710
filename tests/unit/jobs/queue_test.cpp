#include "base/text.h"
#include "fixtures.h"
#include "jobs/endings.h"
#include "jobs/queue.h"
#include "corrald/store/queue_store.h"

namespace corral {
namespace {

struct QueueTest : testing::Test {
    Id add(const std::string& dependency = {}, const std::string& array = {},
           const std::string& name = "job", uid_t uid = 1000) {
        Entry entry;
        entry.id = Id(++last_id);
        entry.uid = uid;
        entry.name = name;
        entry.kind = Entry::Kind::Batch;
        entry.stage = life::Stage::Waiting;
        entry.demand = queue.share({});
        entry.dependency = Dependency::parse(dependency);
        if (!array.empty()) {
            const ArraySpec spec = ArraySpec::parse(array);
            entry.array = std::make_shared<Array>();
            entry.array->indices = entry.array->waiting = spec.indices;
            entry.array->most_at_once = spec.most_at_once;
        }
        return queue.add(std::move(entry)).id;
    }

    /// It, or the next element of it.
    Id start(const Id& chosen) {
        const Entry& entry = *queue.find(chosen);
        const Id job = entry.array
                           ? queue.split_off(chosen, queue.next_index(entry), Id(++last_id)).id
                           : chosen;
        queue.change(job, [](Entry& changed) {
            changed.stage = life::Stage::Running;
            changed.started = 100s;
        });
        return job;
    }

    void end(const Id& job, int code = 0) {
        Record last;
        last.id = job;
        last.state = code == 0 ? State::Completed : State::Failed;
        last.outcome.exit_code = code;
        if (const Entry& entry = *queue.find(job); entry.array) {
            last.array = entry.array->tally();
            last = closing_record(entry, last, "user", {}, 200s);
        }
        ended = last;
        queue.remove(job, &last);
    }

    /// How many of it the scheduler may start; or why none.
    std::string standing(const Id& job) {
        if (const auto* place = queue.lines().find(job))
            return std::to_string(place->line->jobs.at(place->turn));
        const auto obstacle = queue.obstacle(*queue.find(job));
        return obstacle ? name_of(obstacle->kind) : "0";
    }

    Queue queue;
    int64_t last_id = 0;
    Record ended;
};

TEST_F(QueueTest, EachKindOfDependencyFollowsItsJobsFate) {
    for (const int code : {0, 1}) {
        const Id first = add();
        std::vector<Id> others;
        for (const char* kind : {"after", "afterok", "afternotok", "afterany", "aftercorr"})
            others.push_back(add(format("{}:{}", kind, first)));
        const auto all = [&] {
            std::vector<std::string> standings;
            standings.reserve(others.size());
            for (const Id& job : others)
                standings.push_back(standing(job));
            return join(standings, " ");
        };
        EXPECT_EQ(all(), "dependency dependency dependency dependency dependency");
        start(first);
        EXPECT_EQ(all(), "1 dependency dependency dependency dependency");
        end(first, code);
        EXPECT_EQ(all(), code == 0 ? "1 1 dependency-failed 1 1"
                                   : "1 dependency-failed 1 1 dependency-failed");
    }
}

TEST_F(QueueTest, AllNeedsEveryTermAndAnyNeedsOne) {
    const Id a = add();
    const Id b = add();
    const Id all = add("afterok:1:2");
    const Id any = add("afterok:1?afterok:2");
    end(a, 1);
    EXPECT_EQ(standing(all), "dependency-failed");
    EXPECT_EQ(standing(any), "dependency");
    end(b);
    EXPECT_EQ(standing(any), "1");
}

TEST_F(QueueTest, AfterWaitsItsMinutesFromTheStart) {
    const Id first = add();
    const Id later = add("after:1+2");
    queue.set_time(100s);
    start(first);
    EXPECT_EQ(standing(later), "begin-time");
    EXPECT_EQ(queue.next_time(), 220s);
    queue.set_time(220s);
    EXPECT_EQ(standing(later), "1");
    EXPECT_FALSE(queue.next_time());
}

TEST_F(QueueTest, ASingletonWaitsForItsUsersEarlierJobsOfItsName) {
    const Id first = start(add({}, {}, "a"));
    const Id second = add("singleton", {}, "a");
    const Id third = add("singleton", {}, "a");
    EXPECT_EQ(standing(add("singleton", {}, "b")), "1");
    EXPECT_EQ(standing(add("singleton", {}, "a", 1001)), "1");
    EXPECT_EQ(standing(second), "dependency");
    end(first);
    EXPECT_EQ(standing(second) + standing(third), "1dependency");
    queue.change(second, [](Entry& entry) { entry.name = "c"; });
    EXPECT_EQ(standing(second) + standing(third), "11");
    queue.change(second, [](Entry& entry) { entry.name = "a"; });
    EXPECT_EQ(standing(second) + standing(third), "1dependency");
}

TEST_F(QueueTest, AnArraysLimitCountsItsRunningAndItsRequeuedElements) {
    const Id array = add({}, "1-5%2");
    EXPECT_EQ(queue.waiting_jobs(), 5);
    const Id one = start(array);
    const Id two = start(array);
    EXPECT_EQ(standing(array), "0");
    queue.change(one, [](Entry& entry) { entry.stage = life::Stage::Waiting; });
    EXPECT_EQ(standing(one) + standing(array), "10");
    end(two);
    EXPECT_EQ(standing(one) + standing(array), "11");
    EXPECT_EQ(queue.waiting_jobs(), 4);
}

TEST_F(QueueTest, AnArrayEndsWithItsLastElementAndHasTheHighestExitCode) {
    const Id array = add({}, "1-3");
    const Id on_one = add("afterok:1_2");
    for (const int code : {3, 0, 7}) {
        EXPECT_TRUE(queue.take_finished().empty());
        end(start(array), code);
    }
    EXPECT_EQ(standing(on_one), "1");
    EXPECT_THAT(queue.take_finished(), ElementsAre(array));
    end(array);
    EXPECT_EQ(ended.exit_status(), 7);
    EXPECT_EQ(ended.array.value().failed, "1,3");
}

TEST_F(QueueTest, AftercorrLetsEachElementGoWithItsCounterpart) {
    const Id first = add({}, "1-3");
    const Id second = add("aftercorr:1", "1-3");
    const std::array elements{start(first), start(first), start(first)};
    end(elements[2]);
    EXPECT_EQ(standing(second), "1");
    EXPECT_EQ(queue.find(start(second))->index(), 3);
    EXPECT_EQ(standing(second), "dependency");
    end(elements[0], 1);
    end(elements[1]);
    end(first);
    const Id late = add("aftercorr:1", "1-3");
    queue.learn(ended);
    EXPECT_EQ(standing(late), "2");
    EXPECT_EQ(queue.find(start(second))->index(), 2);
    EXPECT_EQ(standing(second), "dependency-failed");
}

TEST_F(QueueTest, SeesThatAJobWouldWaitForItself) {
    const Id first = add();
    add("afterok:1");
    add("afterany:2");
    EXPECT_TRUE(queue.would_loop(first, Dependency::parse("afterok:3")));
    EXPECT_FALSE(queue.would_loop(Id(3), Dependency::parse("afterok:1")));
}

TEST_F(QueueTest, ComesBackFromItsFileAndDropsARequestWithItsJob) {
    const TemporaryTree tree;
    const Id array = add({}, "1-9%2", std::string("\xff\0x", 3));
    const Id after = add("afterok:1?after:1+5");
    start(array);
    QueueChanges changes;
    for (const Id& job : queue.take_changed())
        changes.entries[job] = encode(*queue.find(job));
    changes.arrivals[after] = {"a secret", "token"};
    QueueStore(tree.path() + "/queue.db").write(changes);

    QueueStore store(tree.path() + "/queue.db");
    std::map<Id, std::string> reread;
    store.read_entries([&](const Entry& entry) { reread[entry.id] = encode(entry); });
    EXPECT_EQ(reread, changes.entries);
    EXPECT_EQ(store.read_request(after), "a secret");
    store.write({{{after, ""}}, {}, {}});
    EXPECT_THAT(error_of([&] { store.read_request(after); }), HasSubstr("missing"));
    EXPECT_EQ(store.read_tokens().at("token"), after);
}

TEST(Endings, OnlyAJobThatAllowedItRunsAgainAndNotForEver) {
    Entry entry;
    entry.kind = Entry::Kind::Batch;
    Record lost;
    lost.start = 1s;
    EXPECT_EQ(judge_run(entry, std::nullopt), life::Event::NotBegun);
    EXPECT_EQ(judge_run(entry, lost), life::Event::Ended);
    entry.requeue = true;
    for (int run = 0; run < most_interruptions; ++run) {
        EXPECT_FALSE(entry.held);
        lost.restarts = run;
        EXPECT_EQ(judge_run(entry, lost), life::Event::Interrupted);
        count_run(entry);
        EXPECT_EQ(judge_run(entry, lost), life::Event::NotBegun);
    }
    EXPECT_TRUE(entry.held);
}

} // namespace
} // namespace corral
