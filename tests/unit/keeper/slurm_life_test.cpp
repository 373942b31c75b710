#include "keeper/exploration.h"
#include "keeper/slurm/allocation_life.h"
#include "keeper/slurm/job_facts.h"
#include "keeper/slurm/placement.h"
#include "keeper/slurm/slurm_life.h"

namespace corral::slurm_life {
namespace {

struct World {
    Stage stage = Stage::Waiting;
    bool has_go = false, listening = false, greeted = false, enclosed = false, measuring = false;
    bool moved = false, ended = false, stepd_done = false, has_cause = false;
    bool watching_stepd = false, killed = false, empty = false, drained = false, recorded = false;

    auto operator<=>(const World&) const = default;

    void hear(Event event) {
        has_go = has_go || event == Event::Go;
        greeted = greeted || (event == Event::Hello && listening);
        stepd_done =
            stepd_done || (greeted && (event == Event::Goodbye || event == Event::StepdExited));
        ended = ended || stepd_done || event == Event::End;
        empty = empty || (event == Event::Emptied && killed);
    }

    void perform(Action action) {
        EXPECT_FALSE(recorded);
        switch (action) {
        case Action::Listen:
            return once(listening);
        case Action::Enclose:
            EXPECT_TRUE(has_go) << "the scope may not exist yet";
            return once(enclosed);
        case Action::StartMeasuring:
            return once(measuring);
        case Action::NoteTask:
        case Action::MoveTask:
            moved = action == Action::MoveTask;
            EXPECT_TRUE(measuring && !ended && moved == enclosed);
            return;
        case Action::WatchStepd:
            EXPECT_TRUE(greeted);
            watching_stepd = true;
            return;
        case Action::TakeCause:
            return once(has_cause);
        case Action::KillTasks:
            EXPECT_TRUE(measuring && (moved || stepd_done)) << "they are Slurm's to keep";
            return once(killed);
        case Action::DrainNode:
            EXPECT_TRUE(killed && !empty);
            drained = true;
            return;
        case Action::WriteRecord:
            EXPECT_EQ(empty, moved || (measuring && stepd_done));
            return once(recorded);
        default:
            return;
        }
    }

    bool owes(Event event) const {
        return (event == Event::StepdExited && watching_stepd) ||
               ((event == Event::Emptied || event == Event::Unkillable) && killed);
    }
};

struct SlurmLife : testing::Test {
    Exploration<World, Event> all{{World()}, Event::Unkillable};
};

TEST_F(SlurmLife, EveryActionIsSafeInEveryOrderOfEvents) {
    EXPECT_EQ(all.stages_reached(), static_cast<size_t>(Stage::Done) + 1);
}

TEST_F(SlurmLife, AnEndOrThePluginsSilenceLeadsToTheRecord) {
    const auto recorded = std::mem_fn(&World::recorded);
    all.in_each([&](const World& world) {
        EXPECT_TRUE(all.leads_to(all.after(world, Event::End), recorded));
        EXPECT_TRUE(!world.listening ||
                    all.leads_to(all.after(world, Event::PluginClosed), recorded));
    });
}

TEST_F(SlurmLife, TasksThatNeverDieDrainTheNode) {
    all.in_each([&](const World& world) {
        const bool stuck = world.killed && !world.empty;
        EXPECT_TRUE(!stuck || all.leads_to(world, std::mem_fn(&World::drained), Event::Emptied));
    });
}

TEST(SlurmsCgroups, AreFoundFromATaskOrFromItsSlurmstepd) {
    const std::string step = "/system.slice/slurmstepd.scope/job_7/step_extern";
    for (const char* part : {"/user/task_0", "/user/task_special", "/slurm"})
        EXPECT_EQ(slurms_step_cgroup(step + part), step + "/user");
    for (const char* other : {"/system.slice/slurmd.service", "/step_0", "/step_0/users", ""})
        EXPECT_EQ(slurms_step_cgroup(other), "");
}

struct SlurmsWord : testing::Test {
    SlurmsWord() {
        job.grant.emplace();
        job.record.submitted = 1000s;
    }

    static slurm::Answer answer(const char* state, int restarts = 0, Usec start = 999s) {
        slurm::Answer said;
        said.state = state;
        said.restarts = restarts;
        said.start = start;
        said.node_count = 2;
        return said;
    }

    Status job;
    SlurmJobFacts facts{job};
};

TEST_F(SlurmsWord, OnALaterRunMeansThatThisOneWasRequeued) {
    EXPECT_FALSE(facts.take_answer(answer("RUNNING", 1)));
    EXPECT_EQ(facts.take_answer(answer("CANCELLED", 2)).value().state, State::Requeued);
    EXPECT_EQ(job.record.restarts, 1);
}

TEST_F(SlurmsWord, ThatComesFirstAfterTheNextRunHasBegunIsToldByItsStart) {
    EXPECT_EQ(facts.take_answer(answer("COMPLETED", 1, 1200s)).value().state, State::Requeued);
    EXPECT_EQ(job.record.restarts, 0);
}

TEST_F(SlurmsWord, CountsTheSuspensionInWhichAJobWasCancelled) {
    slurm::Answer said = answer("CANCELLED");
    said.suspended = 5s;
    said.end = 1020s;
    said.ended_suspended = true;
    EXPECT_EQ(facts.suspended_by(1050s), std::nullopt);
    facts.take_answer(said);
    EXPECT_EQ(facts.suspended_by(1050s), 35s);
}

TEST_F(SlurmsWord, OnTheNodeTurnsCoresIntoCpus) {
    slurm::Registration step;
    step.step_id = "extern";
    step.job_cores = 30;
    facts.take_step(step, job);
    facts.take_node({64, 2});
    EXPECT_EQ(job.grant->charged_cpus, 60);
    EXPECT_FALSE(facts.holds_whole_node());
    facts.take_node({60, 2}); // Two cores are kept for the system.
    EXPECT_TRUE(facts.holds_whole_node());
}

} // namespace
} // namespace corral::slurm_life

namespace corral::allocation_life {
namespace {

struct World {
    Stage stage = Stage::Idle;
    bool has_steps = false, ended = false, planned = false, asking = false;
    bool closed = false, stopped = false, finished = false;

    auto operator<=>(const World&) const = default;

    void hear(Event event) {
        has_steps = event == Event::StepAdded ? has_steps || !closed
                                              : has_steps && event != Event::StepsGone;
        ended = ended || event == Event::End;
        planned = planned && event != Event::Due;
        asking = asking &&
                 !AnyOf<Event>{Event::GoesOn, Event::HasEnded, Event::NoAnswer, Event::GaveUp}.has(
                     event);
    }

    void perform(Action action) {
        EXPECT_FALSE(finished);
        switch (action) {
        case Action::Ask:
            asking = true;
            return;
        case Action::TakeNoMoreSteps:
            return once(closed);
        case Action::StopClock:
            EXPECT_TRUE(closed && (!has_steps || ended));
            return once(stopped);
        case Action::Finish:
            EXPECT_TRUE(stopped);
            return once(finished);
        default:
            planned = true;
        }
    }

    bool owes(Event event) const {
        return (event == Event::Due && planned) || (event == Event::GaveUp && asking);
    }
};

struct AllocationLife : testing::Test {
    Exploration<World, Event> all{{World()}, Event::End};
};

TEST_F(AllocationLife, EveryActionIsSafeInEveryOrderOfEvents) {
    EXPECT_EQ(all.stages_reached(), static_cast<size_t>(Stage::Done) + 1);
}

TEST_F(AllocationLife, AJobWhoseStepsHaveGoneEndsWithoutTheEpilogAndWithoutSlurmctld) {
    all.in_each([&](const World& world) {
        EXPECT_TRUE(!world.has_steps || all.leads_to(all.after(world, Event::StepsGone),
                                                     std::mem_fn(&World::finished)));
        EXPECT_TRUE(all.after(world, Event::End).finished);
    });
}

} // namespace
} // namespace corral::allocation_life
