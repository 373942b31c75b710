#include "keeper/exploration.h"
#include "keeper/job/kept_life.h"

namespace corral::kept_life {
namespace {

struct World {
    Stage stage = Stage::Held;
    bool admitted = false, released = false, reported = false, closed = false, exited = false;
    bool forgotten = false, killed = false, empty = false, drained = false, wrote = false;
    bool ended = false, unanswered = false, condemned = false;
    std::optional<Event> timer = {};

    auto operator<=>(const World&) const = default;
    bool done() const { return stage == Stage::Done; }

    void hear(Event event) {
        if (done())
            return;
        if (timer == event)
            timer.reset();
        ended = ended || event == Event::End;
        unanswered = unanswered && event != Event::Answered;
        admitted = admitted || event == Event::Admit;
        reported = reported || (event == Event::Reported && !closed);
        closed = closed || event == Event::SocketClosed;
        exited = exited || event == Event::KeeperExited;
        empty = empty || (event == Event::Emptied && closed && exited);
    }

    void perform(Action action) {
        EXPECT_FALSE(done());
        switch (action) {
        case Action::SendGo:
            EXPECT_TRUE(admitted && !ended && !killed);
            return once(released);
        case Action::AwaitGrace:
        case Action::AwaitKeeper:
            timer = Event::Overdue;
            return;
        case Action::CallKeeper:
            return once(unanswered);
        case Action::KillKeeper:
            EXPECT_TRUE(killed && unanswered && !exited);
            timer = Event::Unkillable;
            return once(condemned);
        case Action::AwaitDeaths:
            timer = Event::Unkillable;
            return;
        case Action::KillTasks:
            EXPECT_TRUE(ended || closed);
            killed = true;
            return;
        case Action::DrainNode:
            EXPECT_TRUE(killed && (closed || condemned));
            drained = true;
            return;
        case Action::ForgetKeeper:
            EXPECT_FALSE(exited) << "its PID may be another's by now";
            return once(forgotten);
        case Action::WriteLostRecord:
            EXPECT_TRUE(closed && exited && empty);
            return once(wrote);
        default:
            return;
        }
    }

    bool owes(Event event) const {
        return (event == Event::SocketClosed && exited) ||
               (event == Event::KeeperExited && (closed || condemned)) ||
               (event == Event::Emptied && killed) || event == timer;
    }
};

struct KeptLife : testing::Test {
    Exploration<World, Event> all{{World()}, Event::Unkillable};
};

TEST_F(KeptLife, EveryActionIsSafeInEveryOrderOfEvents) {
    EXPECT_EQ(all.stages_reached(), static_cast<size_t>(Stage::Done) + 1);
}

TEST_F(KeptLife, ExactlyOneOfTheTwoKeepersWritesTheRecord) {
    all.in_each([](const World& world) {
        EXPECT_EQ(world.reported + world.wrote, world.done() ? 1 : 0);
        EXPECT_TRUE(!world.done() || world.exited || world.forgotten)
            << "its exit is still awaited";
    });
}

TEST_F(KeptLife, AKeepersDeathKillsTheTasksAndEndsTheStep) {
    all.in_each([&](const World& world) {
        EXPECT_TRUE(!world.closed || world.killed);
        for (const Event death : {Event::SocketClosed, Event::KeeperExited})
            EXPECT_TRUE(all.leads_to(all.after(world, death), std::mem_fn(&World::done)));
    });
}

TEST_F(KeptLife, AnEndNeedsNoWordFromTheStepsKeeper) {
    all.in_each([&](const World& world) {
        EXPECT_TRUE(all.leads_to(all.after(world, Event::End), std::mem_fn(&World::done)));
    });
}

TEST_F(KeptLife, AKeeperOrATaskThatNeverDiesDrainsTheNode) {
    all.in_each([&](const World& world) {
        EXPECT_TRUE(world.done() ||
                    all.leads_to(all.after(world, Event::End), std::mem_fn(&World::drained),
                                 {Event::KeeperExited, Event::Emptied}));
    });
}

} // namespace
} // namespace corral::kept_life
