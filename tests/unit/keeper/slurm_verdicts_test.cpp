// What the agent may do in Slurm.
#include "fixtures.h"
#include "plugin/verdicts.h"

#include <random>

namespace corral::slurm {
namespace {

using Change = NodeVerdict::Change;

TEST(SlurmVerdicts, ALostStepIsEndedOnlyInItsOwnRun) {
    SlurmRequest request{.deed = SlurmDeed::EndStep, .time = 100s, .uid = 1000, .restarts = 1};
    Answer job;
    job.state = "RUNNING";
    job.uid = 1000;
    job.restarts = 1;
    job.start = 90s;
    EXPECT_TRUE(is_still_that_run(request, job));
    const auto holds_after = [&](auto change) {
        Answer other = job;
        change(other);
        return is_still_that_run(request, other);
    };
    EXPECT_FALSE(holds_after([](Answer& other) { other.restarts = 2; }));
    EXPECT_FALSE(holds_after([](Answer& other) { other.uid = 1001; }));
    EXPECT_FALSE(holds_after([](Answer& other) { other.state = "PENDING"; }));
    request.restarts.reset(); // The step died before slurmctld had said which run it was.
    EXPECT_TRUE(is_still_that_run(request, job));
    EXPECT_FALSE(holds_after([](Answer& other) { other.start = 101s; }));
}

TEST(SlurmVerdicts, SixThousandNodesTryASlurmctldThatIsDownAsOftenAsTheManualSays) {
    std::mt19937_64 chance(30);
    std::vector<int> tries_in_second(3600);
    for (int node = 0; node < 6000; ++node)
        for (Usec age{}; age < 1h; age += shortest_pause + further_pause(age, chance()))
            ++tries_in_second.at(static_cast<size_t>(age / 1s));
    const auto most_from = [&](int second) {
        return *std::max_element(tries_in_second.begin() + second, tries_in_second.end());
    };
    EXPECT_EQ(most_from(0), 6000);
    EXPECT_LT(most_from(60), 300);
    EXPECT_LT(most_from(300), 100);
}

TEST(SlurmVerdicts, NobodyResumesOrRewordsADrainOfSomeoneElses) {
    for (const auto by : {SlurmAsker::Corral, SlurmAsker::Doctor, SlurmAsker::Administrator})
        for (const auto deed : {SlurmDeed::Drain, SlurmDeed::Resume})
            for (const char* reason : {"bad cable", "", "NHC: corral: down", "corralled"})
                EXPECT_EQ(judge_node({deed, by, "fans"}, {true, false, reason}).change,
                          Change::None)
                    << reason;
}

TEST(SlurmVerdicts, TheHealthCheckLiftsOnlyItsOwnDrainAndAnAdministratorAnyOfCorrals) {
    const auto resumes = [](SlurmAsker by, const char* reason) {
        return judge_node({SlurmDeed::Resume, by}, {true, false, reason}).change == Change::Resume;
    };
    EXPECT_TRUE(resumes(SlurmAsker::Doctor, "corral: doctor: bus: down"));
    EXPECT_FALSE(resumes(SlurmAsker::Doctor, "corral: GPU nvidia0 has failed"));
    EXPECT_TRUE(resumes(SlurmAsker::Administrator, "corral: GPU nvidia0 has failed"));
}

TEST(SlurmVerdicts, SlurmsOwnReasonGainsTheJobOnceAndStaysSlurms) {
    const SlurmRequest stuck{SlurmDeed::Drain, SlurmAsker::Corral,
                             "step slurm:7.0 cannot be killed"};
    const std::string both = judge_node(stuck, {true, false, "Kill task failed"}).text;
    EXPECT_EQ(both, "Kill task failed; corral: step slurm:7.0 cannot be killed");
    EXPECT_EQ(judge_node(stuck, {true, false, both}).change, Change::None);
    EXPECT_EQ(
        judge_node({SlurmDeed::Resume, SlurmAsker::Administrator}, {true, false, both}).change,
        Change::None);
}

} // namespace
} // namespace corral::slurm
