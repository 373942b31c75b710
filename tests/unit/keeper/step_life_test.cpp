#include "keeper/exploration.h"
#include "keeper/step/step_life.h"

namespace corral::step_life {
namespace {

struct World {
    Stage stage = Stage::AwaitingBoth;
    bool has_client = false, has_go = false, enclosed = false, launched = false;
    bool ended = false, lost = false, has_cause = false, frozen = false;
    bool killed = false, empty = false, read = false, dismissed = false, helpers_gone = false;
    bool helper_killed = false, helper_blamed = false, drained = false, recorded = false;
    // The timers that are set. Each pair shares one.
    bool grace = false, helpers_moment = false;
    bool leftovers_moment = false;
    bool slow = false, unkillable = false;

    auto operator<=>(const World&) const = default;

    void hear(Event event) {
        lost = lost || event == Event::Lost;
        ended = ended || lost || event == Event::End || event == Event::OutOfMemory ||
                (event == Event::DetachedClientLeft && !has_client);
        empty = empty || (event == Event::Emptied && killed);
        helpers_gone = helpers_gone || (event == Event::HelpersGone && dismissed);
        leftovers_moment = leftovers_moment && event != Event::WritersGone;
        grace = grace && event != Event::GraceOver;
        helpers_moment = helpers_moment && event != Event::HelperLate;
        slow = slow && event != Event::SlowToDie;
        unkillable = unkillable && event != Event::Unkillable;
    }

    void perform(Action action) {
        EXPECT_FALSE(recorded);
        perform_start(action);
        perform_end(action);
        set_timers(action);
    }

    void perform_start(Action action) {
        switch (action) {
        case Action::TakeGo:
            return once(has_go);
        case Action::TakeDescriptors:
            return once(has_client);
        case Action::Enclose:
            EXPECT_TRUE(has_go && has_client && !ended);
            return once(enclosed);
        case Action::Launch:
            EXPECT_TRUE(enclosed && !ended);
            return once(launched);
        case Action::StartRank:
        case Action::AnnounceRunning:
        case Action::SendOwedSignals:
            EXPECT_TRUE(launched && !ended && !killed);
            return;
        case Action::Freeze:
        case Action::Thaw:
            EXPECT_TRUE(launched && !ended && !killed);
            frozen = action == Action::Freeze;
            return;
        default:
            return;
        }
    }

    void perform_end(Action action) {
        switch (action) {
        case Action::TakeCause:
            EXPECT_TRUE(ended && (!has_cause || lost)) << "the first cause stands";
            has_cause = true;
            return;
        case Action::BlameRank:
            EXPECT_FALSE(has_cause) << "corral killed it";
            return;
        case Action::NameLeftovers:
        case Action::NameDetachedSteps:
            EXPECT_FALSE(has_cause || dismissed) << "a cause is the log's last line";
            return;
        case Action::Terminate:
            EXPECT_TRUE(launched && has_cause && !killed);
            frozen = false;
            return;
        case Action::KillTasks:
            EXPECT_TRUE(launched);
            frozen = false;
            return once(killed);
        case Action::DrainForHelpers:
            helper_blamed = true;
            return;
        case Action::KillHelper:
        case Action::KillServer:
            helper_killed = true;
            return;
        case Action::DrainNode:
            EXPECT_TRUE(killed);
            drained = true;
            return;
        case Action::TakeReadings:
            EXPECT_TRUE(empty);
            return once(read);
        case Action::DismissHelpers:
            EXPECT_TRUE(empty);
            return once(dismissed);
        case Action::WriteRecord:
            EXPECT_TRUE(launched ? empty && read && helpers_gone : has_cause);
            EXPECT_EQ(has_cause, ended);
            return once(recorded);
        default:
            return;
        }
    }

    void set_timers(Action action) {
        if (action == Action::StartGrace || action == Action::HurryHelper) {
            grace = action == Action::StartGrace;
            helpers_moment = !grace;
            leftovers_moment = false;
        } else if (action == Action::AwaitLeftovers) {
            leftovers_moment = true;
        } else if (action == Action::KillTasks || action == Action::AnnounceSlow) {
            slow = action == Action::KillTasks;
            unkillable = !slow;
        } else if (action == Action::TakeReadings) {
            slow = unkillable = false;
        }
    }

    /// The tasks and the helpers go only when they are killed.
    bool owes(Event event) const {
        return (event == Event::GraceOver && grace) ||
               (event == Event::WritersGone && leftovers_moment) ||
               (event == Event::HelperLate && helpers_moment) ||
               (event == Event::SlowToDie && slow) || (event == Event::Unkillable && unkillable) ||
               (event == Event::Emptied && killed) ||
               ((event == Event::HelpersGone || event == Event::HelpersUnkillable) &&
                helper_killed);
    }
};

struct StepLife : testing::Test {
    Exploration<World, Event> all{{World(), World{Stage::AwaitingGo, true}}, Event::Unkillable};
};

TEST_F(StepLife, EveryActionIsSafeInEveryOrderOfEvents) {
    EXPECT_EQ(all.stages_reached(), static_cast<size_t>(Stage::Done) + 1);
}

TEST_F(StepLife, AnEndLeadsToTheRecordThoughNothingExitsByItself) {
    all.in_each([&](const World& world) {
        for (const Event end : {Event::End, Event::OutOfMemory, Event::Lost})
            EXPECT_TRUE(all.leads_to(all.after(world, end), std::mem_fn(&World::recorded)));
    });
}

TEST_F(StepLife, WhatTheTasksLeaveBehindIsKilledAfterAMoment) {
    all.in_each([&](const World& world) {
        if (world.stage != Stage::Running)
            return;
        const World exited = all.after(world, Event::TasksExited);
        EXPECT_FALSE(exited.killed);
        EXPECT_TRUE(all.leads_to(exited, std::mem_fn(&World::killed)));
    });
}

TEST_F(StepLife, TheJobKeepersDeathKillsTheTasksWithNoGrace) {
    all.in_each([](const World& world) {
        EXPECT_TRUE(!world.lost || world.recorded || (world.killed && world.helper_killed));
    });
}

TEST_F(StepLife, NoTaskSpendsItsGraceFrozen) {
    all.in_each([](const World& world) { EXPECT_FALSE(world.ended && world.frozen); });
}

TEST_F(StepLife, TasksThatNeverDieDrainTheNode) {
    all.in_each([&](const World& world) {
        const bool stuck = world.launched && world.ended && !world.empty;
        EXPECT_TRUE(!stuck || all.leads_to(world, std::mem_fn(&World::drained), Event::Emptied));
    });
}

TEST_F(StepLife, HelpersThatNeverDieDrainTheNode) {
    all.in_each([&](const World& world) {
        const bool stuck =
            world.launched && (world.ended || world.helper_killed) && !world.recorded;
        EXPECT_TRUE(!stuck ||
                    all.leads_to(world, std::mem_fn(&World::helper_blamed), Event::HelpersGone));
    });
}

} // namespace
} // namespace corral::step_life
