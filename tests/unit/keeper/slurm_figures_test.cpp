// What a job of Slurm's learns from its steps and nodes.
#include "fixtures.h"
#include "job/slurm_states.h"
#include "keeper/slurm/job_figures.h"

#include <algorithm>
#include <csignal>
#include <numeric>
#include <random>

namespace corral {
namespace {

TEST(OverlapPeak, IsTheHighestSumOfStepsThatRanAtOneMoment) {
    std::mt19937 chance(30);
    for (int round = 0; round < 500; ++round) {
        OverlapPeak overlap;
        std::map<int, int64_t> running;
        int64_t highest = 0;
        for (int begun = 0; begun < 12 || !running.empty();) {
            if (begun < 12 && (running.empty() || chance() % 2 == 0)) {
                running[begun] = static_cast<int64_t>(chance() % 100);
                overlap.begin(Id(1).step(begun++));
                highest = std::max(highest, std::accumulate(running.begin(), running.end(), 0L,
                                                            [](int64_t sum, const auto& step) {
                                                                return sum + step.second;
                                                            }));
                continue;
            }
            const auto step =
                std::next(running.begin(), static_cast<long>(chance() % running.size()));
            overlap.end(Id(1).step(step->first), step->second);
            running.erase(step);
        }
        ASSERT_EQ(overlap.peak(), highest) << "in round " << round;
    }
}

Record slurms_step(int number, const char* node, Usec elapsed, int wait_status = 0) {
    Record step;
    step.id = Id(1).step(number);
    step.slurm_step_id = std::to_string(number);
    step.node = node;
    step.start = 100s;
    step.elapsed = elapsed;
    step.end = 100s + elapsed;
    step.state = wait_status == 0 ? State::Completed : State::Failed;
    step.usage.cpu_user = elapsed;
    step.usage.cpu_system = 0s;
    TaskRecord& task = step.tasks.emplace_back();
    task.rank = node[1] - '1';
    task.outcome = Outcome::of(wait_status);
    task.elapsed = elapsed;
    if (wait_status != 0)
        step.first_failed_rank = task.rank;
    return step;
}

Status slurms_job() {
    Status job;
    job.grant.emplace();
    return job;
}

TEST(SlurmJobFigures, CountAMomentInWhichTwoStepsStalledOnce) {
    Status job = slurms_job();
    SlurmJobFigures figures(job);
    std::array steps{slurms_step(0, "n1", 10s), slurms_step(1, "n1", 10s)};
    Usage shared;
    shared.cpu_stall = 7s;
    for (Record& step : steps) {
        step.usage.cpu_stall = 6s;
        figures.begin_step(step);
    }
    for (const Record& step : steps)
        figures.end_step(step, shared);
    figures.finish(job.record);
    EXPECT_EQ(job.record.usage.cpu_stall, 7s);
    EXPECT_EQ(job.record.findings.value().millicpus_needed, 2000);
}

TEST(SlurmJobFigures, GiveAJobThatWasNotMeasuredNoEnergy) {
    Status job = slurms_job();
    SlurmJobFigures figures(job);
    Record step = slurms_step(0, "n1", 10s);
    step.usage = {};
    figures.begin_step(step);
    figures.end_step(step, {});
    job.record.energy.joules = 0;
    figures.finish(job.record);
    EXPECT_EQ(job.record.energy.joules, std::nullopt);
    EXPECT_EQ(job.record.unmeasured, "a part of its step 0 was not measured");
}

/// The nodes' answers arrive in any order, so each order must give the same.
SlurmFindings findings_of_nodes(const std::vector<Record>& steps) {
    std::vector<size_t> order(steps.size());
    std::iota(order.begin(), order.end(), 0);
    std::optional<SlurmFindings> first;
    do {
        SlurmFindings all;
        for (const size_t each : order)
            all.add_node(SlurmFindings::of(steps[each]));
        EXPECT_EQ(to_json(to_value(all)), to_json(to_value(first.value_or(all))));
        first = first.value_or(all);
    } while (std::ranges::next_permutation(order).found);
    return *first;
}

TEST(SlurmFindings, BlameTheRankThatFailedFirstAndNotThoseThatWereKilledForIt) {
    const auto failure =
        findings_of_nodes({slurms_step(0, "n1", 2s, SIGKILL), slurms_step(0, "n2", 4s, 1 << 8),
                           slurms_step(0, "n3", 3s, SIGSEGV)})
            .failure;
    EXPECT_EQ(std::tuple(failure.node, failure.rank, failure.signal), std::tuple("n3", 2, SIGSEGV));
}

TEST(SlurmFindings, BlameADeadSlurmstepdBeforeAnyRank) {
    Record lost = slurms_step(0, "n2", 9s);
    lost.state = State::Lost;
    lost.reason = stepd_has_died;
    const auto failure = findings_of_nodes({slurms_step(0, "n1", 2s, 1 << 8), lost}).failure;
    EXPECT_EQ(std::pair(failure.kind, failure.node),
              std::pair(std::optional(FailureKind::StepdDied), std::string("n2")));
}

TEST(SlurmFindings, NameTheSlowestNodeAndItsLeadOverTheQuickest) {
    const auto slowest = findings_of_nodes({slurms_step(0, "n1", 20s), slurms_step(0, "n2", 35s),
                                            slurms_step(0, "n3", 21s)})
                             .slowest;
    EXPECT_EQ(std::tuple(slowest.node, slowest.rank, slowest.elapsed, slowest.quickest),
              std::tuple("n2", 1, 35s, 20s));
}

} // namespace
} // namespace corral
