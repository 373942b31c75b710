#include "keeper/exploration.h"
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

} // namespace
} // namespace corral::slurm_life
