// What is read from files: configuration, cgroups, GPUs and the spool.
#include "base/value.h"
#include "cgroup/cgroup.h"
#include "fixtures.h"
#include "job/config.h"
#include "spool/spool.h"

namespace corral {
namespace {

NodeConfig load(const std::string& content) {
    const TemporaryTree tree;
    tree.write("corral.conf", content);
    return NodeConfig::load(tree.path(), Mode::System);
}

TEST(NodeConfig, ReadsAnUntidyFileLikeACleanOne) {
    const NodeConfig config = load("\xef\xbb\xbf[Node] \r\n KillWaitSec = 2min \r\n\r\n"
                                   "# why\r\nDefaultMemPerCPU=2G\r\nMaxTimeSec=infinity");
    EXPECT_EQ(config.policy.kill_wait, 2min);
    EXPECT_EQ(config.limits.default_memory_per_cpu, gibibyte * 2);
    EXPECT_FALSE(config.limits.max_time);
}

TEST(NodeConfig, TakesTheSpellingsThatFlagsTake) {
    const auto limit = [](const char* text) {
        return load(format("[Node]\nMaxTimeSec={}", text)).limits.max_time;
    };
    EXPECT_EQ(limit("2-00:00:00"), 48h);
    EXPECT_EQ(limit("12H"), 12h);
    EXPECT_EQ(limit("90"), 90s);
    EXPECT_EQ(limit("UNLIMITED"), std::nullopt);
    EXPECT_EQ(load("[Node]\nDefaultMemPerCPU=Infinite").limits.default_memory_per_cpu,
              std::nullopt);
}

TEST(NodeConfig, AppliesNoShortHistoryAgeWhoseUnitIsInDoubt) {
    const auto with_age = [](const char* text) {
        return load(format("[Node]\nHistoryMaxAgeSec=1h\nHistoryMaxAgeSec={}", text));
    };
    for (const char* text : {"90", "86399", "1.5", "6m", "24:00"}) {
        EXPECT_EQ(with_age(text).history_max_age, std::nullopt) << text;
        EXPECT_THAT(with_age(text).warning.value_or(""), HasSubstr("is not applied")) << text;
    }
    for (const char* text : {"90s", "6min", "86400", "90d", "90-0", "5\nHistoryMaxAgeSec=5d"}) {
        EXPECT_TRUE(with_age(text).history_max_age) << text;
        EXPECT_EQ(with_age(text).warning, std::nullopt) << text;
    }
}

TEST(NodeConfig, TakesNoCommentOrQuoteForPartOfAValue) {
    for (const char* line : {"Prolog=/bin/true # ours", "Partitions=a,b ; all", "MaxTimeSec=2d\t#"})
        EXPECT_THAT(error_of([&] { load(format("[Node]\n{}", line)); }),
                    HasSubstr("line of its own"));
    for (const char* line : {"Prolog=\"/bin/true\"", "Features='a b'"})
        EXPECT_THAT(error_of([&] { load(format("[Node]\n{}", line)); }),
                    HasSubstr("without quotes"));
}

TEST(NodeConfig, NamesTheLineOfEachMistake) {
    for (const char* line :
         {"KillWait=3", "KillWaitSec=soon", "KillWaitSec=2d", "MaxCPUsPerUser=0", "Prolog=relative",
          "ConfineLogins=maybe", "DefaultMemPerCPU=1K", "ReservedCPUs=8000", "no equals sign"})
        EXPECT_THAT(error_of([&] { load(format("[Node]\n\n{}\n", line)); }),
                    HasSubstr("corral.conf:3"))
            << line;
    EXPECT_THAT(error_of([] { load("[Node]\nConfineLogins=yes"); }), HasSubstr("ReservedCPUs="));
}

TEST(Usage, IsReadFromACgroupsFiles) {
    const TemporaryTree tree;
    tree.write("cpu.stat", "usage_usec 30\nuser_usec 10\nsystem_usec 20\n");
    tree.write("memory.peak", "4096\n");
    tree.write("io.stat", "999:0 rbytes=1 wbytes=2 rios=1\n999:16 rbytes=10 wbytes=20\n999:32 \n");
    tree.write("cpu.pressure", "some avg10=0.00 total=7\nfull avg10=0.00 total=5\n");
    const Usage usage = read_usage(Cgroup::open(tree.path()).value());
    EXPECT_EQ(usage.cpu(), 30us);
    EXPECT_EQ(usage.memory_peak, Bytes(4096));
    EXPECT_EQ(usage.io_read, Bytes(11));
    EXPECT_EQ(usage.io_write, Bytes(22));
    EXPECT_EQ(usage.cpu_stall, 7us);
}

TEST(Usage, IsNullWhereAFileIsMissingOrOdd) {
    const TemporaryTree tree;
    tree.write("cpu.stat", "user_usec\nsystem_usec 99999999999999999999999\n");
    tree.write("memory.peak", "max\n");
    tree.write("io.stat", "8:0 rbytes=x wbytes=2\n");
    tree.write("pids.peak/unreadable", "");
    const Usage usage = read_usage(Cgroup::open(tree.path()).value());
    Usage::fields(usage,
                  [](const char* name, const auto& figure) { EXPECT_FALSE(figure) << name; });
    EXPECT_FALSE(Cgroup::open(tree.path() + "/gone"));
}

TEST(Usage, OfSiblingsIsNotLookedForWhereTheFirstLackedIt) {
    const TemporaryTree tree;
    tree.write("removed/child/cgroup.procs", "");
    for (const std::string name : {"first", "second"}) {
        tree.write(name + "/cgroup.procs", "");
        tree.write(name + "/memory.peak", "4096\n");
    }
    tree.write("second/pids.peak", "3\n");
    SiblingsUsage siblings;
    const auto usage_of = [&](const std::string& name) {
        return siblings.read(Cgroup::open(tree.path() + "/" + name).value());
    };
    EXPECT_FALSE(usage_of("removed").memory_peak);
    EXPECT_EQ(usage_of("first").memory_peak, Bytes(4096));
    const Usage second = usage_of("second");
    EXPECT_EQ(second.memory_peak, Bytes(4096));
    EXPECT_FALSE(second.pids_peak);
}

struct SpoolTest : testing::Test {
    SpoolTest() {
        record.id = Id(7, 0);
        record.name = "marked";
        spool.mark(record);
    }

    static Paths paths_in(const TemporaryTree& tree) {
        Paths paths(Mode::System);
        paths.state = tree.path();
        paths.runtime = tree.path() + "/run";
        return paths;
    }

    TemporaryTree tree;
    Paths paths = paths_in(tree);
    Spool spool{paths};
    Record record;
};

TEST_F(SpoolTest, TheFirstRecordWins) {
    record.state = State::Completed;
    EXPECT_TRUE(spool.publish(record, false));
    EXPECT_FALSE(spool.publish(spool.as_lost(record.id), true));
    EXPECT_EQ(spool.read(record.id).value().state, State::Completed);
    spool.remove(record.id);
    EXPECT_TRUE(Directory(paths.spool()).list().empty());
}

TEST_F(SpoolTest, ARecordThatTheDiskRefusesStillWinsAndIsFoundByTheNextDaemon) {
    std::filesystem::remove_all(paths.spool()); // Nothing can be made in it now.
    record.state = State::Completed;
    bool on_disk = true;
    spool.finish(record, on_disk);
    EXPECT_FALSE(on_disk);

    const Spool mended(paths);
    EXPECT_THAT(mended.ids(), ElementsAre(record.id));
    EXPECT_FALSE(mended.publish(mended.as_lost(record.id), false));
    EXPECT_EQ(mended.read(record.id).value().state, State::Completed);
    mended.remove(record.id);
    EXPECT_TRUE(mended.ids().empty());
}

TEST_F(SpoolTest, FilesThatCouldNotBeRemovedAreHiddenAndYieldToTheNextRun) {
    spool.publish(record, false);
    tree.write("spool/7.0.reserve/obstacle", "");
    spool.remove(record.id);
    EXPECT_TRUE(spool.ids().empty());

    std::filesystem::remove_all(paths.spool() + "/7.0.reserve");
    record.restarts = 1;
    spool.mark(record);
    EXPECT_THAT(spool.ids(), ElementsAre(record.id));
    EXPECT_TRUE(spool.publish(record, false));
    EXPECT_EQ(spool.read(record.id).value().restarts, 1);
}

TEST_F(SpoolTest, AMarkerThatAResetCutShortStillGivesALostRecord) {
    std::ofstream(tree.path() + "/spool/7.0.start", std::ios::app) << R"({"version":1,"rec)";
    tree.write("spool/7.0.record", "");
    EXPECT_FALSE(spool.read(record.id));
    EXPECT_EQ(spool.as_lost(record.id).name, "marked");
    EXPECT_EQ(spool.as_lost(record.id).state, State::Lost);
}

TEST_F(SpoolTest, ReadsVersionOneWithFieldsMissingOrAdded) {
    tree.write("spool/8.1.record", R"({"version":1,"boot_id":"x","later":1,"record":{"id":"8.1",
        "state":"timeout","signal":15,"cpus":"0-3","cpu_user_usec":5,"later":[]}})");
    const Record old = spool.read(Id(8, 1)).value();
    EXPECT_EQ(old.exit_status(), 124);
    EXPECT_EQ(old.cpus.count(), 4);
    EXPECT_EQ(old.usage.cpu_user, 5us);
    EXPECT_FALSE(old.usage.cpu_system);
}

} // namespace
} // namespace corral
