#include "keeper/exploration.h"
#include "keeper/job/job_life.h"

namespace corral::job_life {
namespace {

struct World {
    Stage stage = Stage::Blank;
    bool accepted = false, ready = false, ended = false, steps_ended = false, steps_gone = false;
    bool prolog_began = false, prolog_runs = false, prolog_passed = false;
    bool epilog_began = false, epilog_runs = false;
    bool clock_runs = false, paused = false, looking = false, added_up = false, recorded = false;
    bool farewell_due = false, exited = false;

    auto operator<=>(const World&) const = default;

    void hear(Event event) {
        accepted = accepted || (event == Event::Accepted && !exited);
        ready = ready || event == Event::Ready;
        ended = ended || event == Event::End || (event == Event::PrologFailed && prolog_runs);
        steps_gone = steps_gone || (event == Event::StepsGone && steps_ended);
        prolog_passed = prolog_passed || (event == Event::PrologPassed && prolog_runs);
        prolog_runs = prolog_runs && event != Event::PrologPassed && event != Event::PrologFailed;
        epilog_runs = epilog_runs && event != Event::CleanedUp;
    }

    void perform(Action action) {
        EXPECT_FALSE(exited);
        switch (action) {
        case Action::RunProlog:
            EXPECT_TRUE(accepted && ready && !ended);
            once(prolog_began);
            prolog_runs = true;
            break;
        case Action::StartClock:
            once(clock_runs);
            break;
        case Action::ReleaseSteps:
            EXPECT_TRUE(prolog_passed && clock_runs && !ended);
            break;
        case Action::PauseClock:
        case Action::ResumeClock:
            EXPECT_TRUE(clock_runs && !ended && paused == (action == Action::ResumeClock));
            paused = !paused;
            break;
        case Action::EndSteps:
            EXPECT_TRUE(ended);
            once(steps_ended);
            break;
        case Action::LookForSteps:
            looking = true;
            break;
        case Action::AddUp:
            EXPECT_TRUE(steps_gone);
            once(added_up);
            break;
        case Action::RunEpilog:
            EXPECT_TRUE(prolog_began && !prolog_runs && steps_gone);
            once(epilog_began);
            epilog_runs = true;
            break;
        case Action::WriteRecord:
            EXPECT_TRUE(added_up && !prolog_runs && !epilog_runs);
            EXPECT_EQ(epilog_began, prolog_began);
            once(recorded);
            break;
        case Action::AwaitFarewell:
            once(farewell_due);
            break;
        case Action::Exit:
            EXPECT_EQ(recorded, accepted);
            exited = true;
            break;
        default:
            break;
        }
    }

    bool owes(Event event) const {
        return (event == Event::PrologFailed && prolog_runs) ||
               (event == Event::StepsGone && steps_ended && looking) ||
               (event == Event::CleanedUp && epilog_runs) ||
               (event == Event::FarewellOver && farewell_due);
    }
};

struct JobLife : testing::Test {
    Exploration<World, Event> all{{World()}, Event::FarewellOver};
};

TEST_F(JobLife, EveryActionIsSafeInEveryOrderOfEvents) {
    EXPECT_EQ(all.stages_reached(), static_cast<size_t>(Stage::Gone) + 1);
}

TEST_F(JobLife, AnEndAlwaysLeadsToTheKeepersExitWithNoDaemon) {
    all.in_each([&](const World& world) {
        EXPECT_TRUE(all.leads_to(all.after(world, Event::End), std::mem_fn(&World::exited)));
    });
}

TEST_F(JobLife, TakesStepsUntilItEndsAndNoLonger) {
    all.in_each([](const World& world) {
        EXPECT_EQ(takes_steps(world.stage), !world.ended && !world.exited);
    });
}

TEST_F(JobLife, TheDaemonsDeathChangesNothingUntilTheRecordIsWritten) {
    all.in_each([&](const World& world) {
        const bool has_work = world.accepted && !world.recorded;
        EXPECT_TRUE(!has_work || all.after(world, Event::DaemonGone) == world);
    });
}

} // namespace
} // namespace corral::job_life
