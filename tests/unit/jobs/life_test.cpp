// Drives the daemon's two state machines through every order of events.
#include "fixtures.h"
#include "corrald/keepers/running_life.h"
#include "jobs/life.h"

#include <set>

namespace corral {
namespace {

/// A job's machine, with a disk, a keeper and a history around it.
struct World {
    enum class Keeper { None, Blank, Running };
    static constexpr int most_runs = 3;

    life::Stage stage = life::Stage::Arriving;
    int run = 0;
    // The row on the disk, which is all that a new daemon knows.
    life::Stage stored_stage = life::Stage::Gone;
    int stored_run = 0;
    // What the daemon has asked for and not yet heard of.
    bool storing = true;
    bool loading = false;
    bool clearing = false;
    bool filing = false;

    Keeper keeper = Keeper::None;
    bool told_to_end = false;
    std::array<int, most_runs + 1> begun{};
    std::array<bool, most_runs + 1> recorded{};
    bool acknowledged = false;
    bool cancel_is_stored = false;

    auto operator<=>(const World&) const = default;

    void perform(life::Action action) {
        using enum life::Action;
        storing = storing || action == Store || action == Remove;
        loading = loading || action == Load;
        clearing = clearing || action == Clear;
        filing = filing || action == WriteRecord;
        told_to_end = told_to_end || (action == EndRun && keeper != Keeper::None);
        run += action == CountRun;
        if (action == Acknowledge) {
            EXPECT_NE(stored_stage, life::Stage::Gone) << "an id is given out before its row";
            acknowledged = true;
        }
        if (action == Launch) {
            EXPECT_TRUE(keeper == Keeper::None && stored_stage == life::Stage::Claimed &&
                        stored_run == run && !cancel_is_stored);
            keeper = Keeper::Blank;
        }
        if (action == WriteRecord) {
            EXPECT_EQ(keeper, Keeper::None);
            EXPECT_EQ(begun.at(static_cast<size_t>(run)), 0) << "a run would have two records";
        }
    }

    World after(life::Event event) const {
        World next = *this;
        const auto reaction = react(stage, event);
        next.stage = reaction.stage;
        for (const life::Action action : reaction.actions)
            next.perform(action);
        return next;
    }

    World with(const std::function<void(World&)>& change) const {
        World next = *this;
        change(next);
        return next;
    }

    void add_disk_events(std::vector<World>& all) const {
        using enum life::Event;
        if (storing) {
            const World written = with([](World& w) {
                w.storing = false;
                w.stored_stage = w.stage;
                w.stored_run = w.run;
                w.cancel_is_stored = w.cancel_is_stored || w.stage == life::Stage::Cancelled ||
                                     w.stage == life::Stage::Closing;
            });
            all.insert(all.end(), {written.after(Stored), written.restarted(), after(NotStored)});
        }
        if (loading)
            for (const life::Event event : {Loaded, NotBegun})
                if (event == Loaded || stage == life::Stage::Claimed)
                    all.push_back(with([](World& w) { w.loading = false; }).after(event));
        if (clearing)
            all.push_back(with([](World& w) { w.clearing = false; }).after(Cleared));
        if (filing) {
            const World filed = with([](World& w) {
                w.filing = false;
                w.recorded.at(static_cast<size_t>(w.run)) = true;
            });
            all.insert(all.end(), {filed.after(Filed), filed.restarted()});
        }
    }

    void add_keeper_events(std::vector<World>& all) const {
        using enum life::Event;
        const auto at = static_cast<size_t>(run);
        if (keeper == Keeper::Blank)
            all.push_back(with([at](World& w) {
                w.keeper = Keeper::Running;
                ++w.begun.at(at);
            }));
        if (keeper != Keeper::None)
            all.push_back(with([at](World& w) {
                w.recorded.at(at) = w.recorded.at(at) || w.keeper == Keeper::Running;
                w.keeper = Keeper::None;
                w.told_to_end = false;
            }));
        else if (life::is_launched(stage) && !recorded.at(at))
            all.push_back(after(NotBegun));
        else if (life::is_launched(stage))
            all.insert(all.end(), {after(Ended), after(run < most_runs - 1 ? Interrupted : Ended)});
    }

    /// The daemon dies, and another starts.
    World restarted() const {
        return with([](World& w) {
                   w.stage = w.stored_stage;
                   w.run = w.stored_run;
                   w.storing = w.loading = w.clearing = w.filing = false;
               })
            .after(life::Event::Restarted);
    }

    std::vector<World> successors() const {
        std::vector<World> all{restarted(), after(life::Event::Chosen), after(life::Event::Cancel)};
        if (run < most_runs - 1)
            all.push_back(after(life::Event::Requeue));
        add_disk_events(all);
        add_keeper_events(all);
        return all;
    }

    bool is_at_rest() const {
        return stage == life::Stage::Gone && stored_stage == life::Stage::Gone;
    }
};

TEST(Life, InEveryOrderOfEventsAndRestartsEachRunBeginsOnceAndHasOneRecord) {
    std::map<World, std::vector<World>> predecessors{{World(), {}}};
    std::vector<World> ends;
    std::set<life::Stage> stages;
    for (std::vector<World> open{World()}; !open.empty();) {
        const World world = open.back();
        open.pop_back();
        stages.insert(world.stage);
        ASSERT_LE(*std::ranges::max_element(world.begun), 1) << "a run began twice";
        if (world.stage == life::Stage::Cancelled && world.keeper != World::Keeper::None) {
            ASSERT_TRUE(world.told_to_end);
        }
        if (world.is_at_rest()) {
            ends.push_back(world);
            ASSERT_EQ(world.keeper, World::Keeper::None);
            ASSERT_TRUE(!world.acknowledged || world.recorded[0]) << "an acknowledged job vanished";
            for (size_t run = 0; run < world.begun.size(); ++run)
                ASSERT_TRUE(world.recorded[run] || world.begun[run] == 0);
        }
        for (const World& next : world.successors()) {
            if (!predecessors.contains(next))
                open.push_back(next);
            predecessors[next].push_back(world);
        }
    }
    EXPECT_EQ(stages.size(), names_of(life::Stage()).size());

    std::set<World> can_end(ends.begin(), ends.end());
    while (!ends.empty()) {
        const World world = ends.back();
        ends.pop_back();
        for (const World& before : predecessors.at(world))
            if (can_end.insert(before).second)
                ends.push_back(before);
    }
    EXPECT_EQ(can_end.size(), predecessors.size()) << "some order of events leaves a job stuck";
}

/// Calls back with the actions of each order of events that leads to Over.
void walk_running(running_life::Stage stage, const std::vector<running_life::Action>& done,
                  const std::function<void(const std::vector<running_life::Action>&)>& over) {
    bool moves = false;
    for (int event = 0; event <= static_cast<int>(running_life::Event::Emptied); ++event) {
        if (const auto reaction = react(stage, static_cast<running_life::Event>(event));
            reaction.differs_from(stage)) {
            ASSERT_GT(reaction.stage, stage) << "it never goes back, so it ends";
            std::vector<running_life::Action> more = done;
            more.insert(more.end(), reaction.actions.begin(), reaction.actions.end());
            walk_running(reaction.stage, more, over);
            moves = true;
        }
    }
    ASSERT_EQ(moves, stage != running_life::Stage::Over);
    if (!moves)
        over(done);
}

TEST(RunningLife, InEveryOrderOfEventsAJobIsLetGoOnceAndALostOneIsStoppedAndFiled) {
    using enum running_life::Action;
    int orders = 0;
    walk_running(running_life::Stage::New, {}, [&](const std::vector<running_life::Action>& done) {
        ++orders;
        const auto times = [&](running_life::Action action) {
            return std::ranges::count(done, action);
        };
        EXPECT_EQ(times(StartKeeper) + times(Connect), 1);
        EXPECT_EQ(times(HangUp), 1);
        EXPECT_EQ(times(StopUnits), times(FileRemains));
        // Only a spare goes without a word, and the node hears last, when the records are on their
        // way.
        EXPECT_TRUE(done.back() == Report || done == std::vector({StartKeeper, HangUp}));
    });
    EXPECT_EQ(orders, 9);
    for (const running_life::Stage stage :
         {running_life::Stage::Spare, running_life::Stage::Asking, running_life::Stage::Kept})
        EXPECT_TRUE(react(stage, running_life::Event::Silence).differs_from(stage))
            << "a keeper can die at any time";
}

} // namespace
} // namespace corral
