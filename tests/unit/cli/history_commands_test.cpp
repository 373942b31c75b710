#include "base/text.h"
#include "cli/history/advice.h"
#include "cli/history/slurm_jobs.h"
#include "cli/history/timeline.h"
#include "cli/history/totals.h"
#include "cli/slurm_syntax.h"
#include "fixtures.h"

namespace corral::cli {
namespace {

TEST(TimeLimit, TakesEachOfSlurmsFormsAndSpans) {
    for (const auto& [text, limit] :
         std::initializer_list<std::pair<const char*, Usec>>{{"5", 5min},
                                                             {"5:30", 330s},
                                                             {"1:02:03", 3723s},
                                                             {"2-3", 51h},
                                                             {"2-3:04", 51h + 4min},
                                                             {"2-3:04:05", 51h + 245s},
                                                             {"90s", 90s},
                                                             {"2h", 2h},
                                                             {"0", 0s},
                                                             {"UNLIMITED", 0s}})
        EXPECT_EQ(parse_time_limit(text), limit) << text;
    for (const char* text : {"", "-5", "1:2:3:4", "1-2-3", "soon", "99999999999", "40000-0"})
        EXPECT_THROW(parse_time_limit(text), Error) << text;
}

TEST(Moment, RefusesADayThatDoesNotExist) {
    EXPECT_EQ(parse_moment("now-2days", 100h), 52h);
    EXPECT_EQ(parse_moment("2026-03-01T14:00", 0s) - parse_moment("2026-03-01", 0s), 14h);
    EXPECT_THAT(error_of([] { parse_moment("2026-02-30", 0s); }), HasSubstr("is not a moment"));
}

Record job_of_four_cpus(Usec start, Usec elapsed) {
    Record job;
    job.state = State::Completed;
    job.start = start;
    job.elapsed = elapsed;
    job.allocated_cpus = 4;
    job.usage.cpu_user = elapsed * 2;
    job.usage.cpu_system = 0us;
    return job;
}

TEST(Totals, SplitAJobAtMidnightAndLeaveUnmeasuredEnergyNull) {
    Totals totals({Grouping::Day}, {}, {});
    totals.add(job_of_four_cpus(parse_moment("2026-06-01T23:00", 0s), 4h));
    EXPECT_DOUBLE_EQ(totals.sums().at({"2026-06-01"}).allocated_cpu_hours, 4);
    EXPECT_DOUBLE_EQ(totals.sums().at({"2026-06-02"}).used_cpu_hours.value(), 6);
    EXPECT_FALSE(totals.sums().at({"2026-06-02"}).kilowatt_hours);
}

TEST(Totals, SplitAJobAtEachMonthsEndAndCountNoWasteOfAPartialOne) {
    Totals totals({Grouping::Account, Grouping::Month}, {}, {});
    Record job = job_of_four_cpus(parse_moment("2026-12-31T12:00", 0s), 33 * 24h);
    job.slurm_account = "bio";
    totals.add(job);
    totals.add(job, Totals::Coverage::Partial);
    for (const auto& [month, hours] :
         {std::pair("2026-12", 12), std::pair("2027-01", 31 * 24), std::pair("2027-02", 36)}) {
        const Totals::Sum sum = totals.sums().at({"bio", month});
        EXPECT_DOUBLE_EQ(sum.allocated_cpu_hours, 2 * 4 * hours);
        EXPECT_NEAR(sum.wastes[0].unused, 2 * hours, 1e-6);
        EXPECT_EQ(sum.partial_jobs, 1);
    }
}

TEST(Timeline, LastsAsLongAsTheJobAndAddsUpItsNodes) {
    const auto busy_for = [](Usec length) {
        Record step = job_of_four_cpus(100s, length);
        step.end = 100s + length;
        step.samples = Samples{1s, Samples::Series(static_cast<size_t>(length / 1s), 2000), {}, {}};
        return step;
    };
    const Record quick = busy_for(2s);
    const Record slow = busy_for(4s);
    EXPECT_THAT(merge_timelines({&quick, &slow}, 100s, 105s).value().millicpus,
                ElementsAre(4000, 4000, 2000, 2000, 0));
    EXPECT_LE(merge_timelines({&quick}, 100s, 100s + 30 * 24h).value().millicpus.size(), 64);
}

TEST(Totals, CountTheCpusOfASlurmJobOnceHoweverManyStepsHoldThem) {
    Totals totals({Grouping::Name}, {}, {});
    for (const auto& [slurm_job, start, length] :
         {std::tuple("7", 0h, 4h), std::tuple("7", 1h, 2h), std::tuple("8", 1h, 1h)}) {
        Record step = job_of_four_cpus(start, length);
        step.slurm_job_id = slurm_job;
        step.name = "solver";
        totals.add(step);
    }
    const Totals::Sum sum = totals.sums().at({"solver"});
    EXPECT_EQ(sum.jobs, 2);
    EXPECT_DOUBLE_EQ(sum.allocated_cpu_hours, 4 * 4 + 4 * 1);
    EXPECT_DOUBLE_EQ(sum.used_cpu_hours.value(), 2 * (4 + 2 + 1));
}

std::string advice_from(const std::vector<Record>& runs) {
    Advice advice;
    for (const Record& run : runs)
        advice.learn_from(run);
    return advice.flags();
}

TEST(Advice, AsksForWhatWasUsedAndTwiceWhatRanOut) {
    Record job = job_of_four_cpus(0s, 40min);
    job.memory_limit = gibibyte * 16;
    job.memory_anon_peak = gibibyte * 2;
    const Record completed = job;
    EXPECT_EQ(advice_from({job}), "-c 2 --mem 2560M -t 50min");
    job.state = State::OutOfMemory;
    EXPECT_EQ(advice_from({job}), "--mem 32G");
    EXPECT_EQ(advice_from({job, completed}), "-c 2 --mem 32G -t 50min");
    job.state = State::Timeout;
    EXPECT_EQ(advice_from({job}), "-c 2 -t 80min");
}

TEST(Advice, LearnsNothingFromACrashOrFromTheLargestProcess) {
    Record job = job_of_four_cpus(0s, 40min);
    job.max_task_rss = mebibyte * 100;
    EXPECT_EQ(advice_from({job}), "-c 2 -t 50min");
    job.memory_anon_peak = mebibyte * 6;
    for (const State state : {State::Failed, State::Cancelled, State::Lost}) {
        job.state = state;
        EXPECT_EQ(advice_from({job}), "");
    }
}

TEST(Totals, CountAsUnusedOnlyWhatWasMeasured) {
    Totals totals({Grouping::User}, {}, {});
    Record job = job_of_four_cpus(0s, 2h);
    job.user = "alice";
    job.gpus = {"nvidia0", "nvidia1"};
    job.memory_limit = gibibyte * 16;
    totals.add(job);
    job.memory_anon_peak = gibibyte * 4;
    job.gpu.busy_percent = 25;
    totals.add(job);
    const auto [cpus, memory, gpus] = totals.sums().at({"alice"}).wastes;
    EXPECT_EQ(std::pair(cpus.held, cpus.unused), std::pair(16.0, 8.0));
    EXPECT_EQ(std::pair(memory.held, memory.unused), std::pair(32.0, 24.0));
    EXPECT_EQ(std::pair(gpus.held, gpus.unused), std::pair(4.0, 3.0));
}

TEST(Tally, EstimatesTheTimeToGoOnceAPartHasEnded) {
    EXPECT_EQ((Tally{100, 15, 4, 2}.time_to_go(10min)), 40min);
    EXPECT_EQ((Tally{100, 0, 0, 2}.time_to_go(10min)), std::nullopt);
    EXPECT_EQ((Tally{{}, 15, 4, 2}.time_to_go(10min)), std::nullopt);
}

TEST(Moments, TakeAZoneOrAnOffset) {
    const Usec noon = 1'798'286'400s; // 2026-12-26, in UTC.
    for (const char* text :
         {"2026-12-26T12:00:00Z", "2026-12-26T12:00:00.250z", "2026-12-26T12:00Z",
          "2026-12-26 13:00:00+01:00", "2026-12-26T06:30:00-0530"})
        EXPECT_EQ(parse_moment(text, 0s), noon) << text;
    EXPECT_EQ(parse_moment("2 hours ago", noon), noon - 2h);
    EXPECT_THROW(parse_moment("2026-02-30T12:00:00Z", 0s), Error);
}

TEST(Table, AlignsWideCharactersAndFitsAnyWidth) {
    const auto drawn = [](std::optional<size_t> width) {
        Table table({"ID", "~NAME", "?>CPU", ">TIME"});
        table.add({"1", "模型训练模型训练模型训练", "1234567890", "5s"});
        table.add({"2", "e\u0301e\u0301", "1", "10min"});
        return table.take(width);
    };
    EXPECT_EQ(drawn({}), "ID  NAME                             CPU   TIME\n"
                         "1   模型训练模型训练模型训练  1234567890     5s\n"
                         "2   e\u0301e\u0301                                 1  10min\n");
    for (size_t width = 17; width < 50; ++width)
        for (const std::string& line : split(drawn(width), '\n'))
            EXPECT_TRUE(display_width(line) <= width && line.find("1…") == std::string::npos)
                << line;
}

View slurm_step(const char* node, const char* step, State state, Bytes peak) {
    Record record = job_of_four_cpus(100s, 10s);
    record.id = Id(9, 0);
    record.node = node;
    record.slurm_job_id = "123";
    record.slurm_step_id = step;
    record.state = state;
    record.end = 110s;
    record.usage.memory_peak = peak;
    return View(to_value(record));
}

TEST(SlurmJob, AddsUpItsNodesAndShowsTheWorstState) {
    const std::vector<View> steps{slurm_step("n1", "10", State::Completed, mebibyte),
                                  slurm_step("n2", "10", State::Lost, gibibyte),
                                  slurm_step("n1", "2", State::Completed, mebibyte),
                                  slurm_step("n1", "batch", State::Failed, mebibyte)};
    std::vector<std::string> rows;
    for (const View& view : merge_slurm_steps(SlurmId::parse("123"), steps))
        rows.push_back(format("{} {} {} {} {} {}", view.json["id"].string(), view.record.node,
                              view.state, view.record.allocated_cpus, *view.record.usage.cpu() / 1s,
                              *view.record.usage.memory_peak));
    EXPECT_THAT(rows, ElementsAre("slurm:123 n[1-2] lost 8 80 1 GiB",
                                  "slurm:123.batch n1 failed 4 20 1 MiB",
                                  "slurm:123.2 n1 completed 4 20 1 MiB",
                                  "slurm:123.10 n[1-2] lost 8 40 1 GiB"));
    EXPECT_EQ(merge_slurm_steps(SlurmId::parse("slurm:123.2"), steps).size(), 1);
}

TEST(Csv, LeavesASpreadsheetNothingToRun) {
    EXPECT_EQ(csv_cell("plain"), "plain");
    EXPECT_EQ(csv_cell(" @SUM(1)"), "' @SUM(1)");
    EXPECT_EQ(csv_cell("=a,\"b\"\n"), R"("'=a,""b""\n")");
}

} // namespace
} // namespace corral::cli
