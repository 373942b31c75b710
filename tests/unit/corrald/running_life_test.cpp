// Drives the daemon's hold on a keeper through every order of events.
#include "corrald/keepers/running_life.h"
#include "fixtures.h"

#include <algorithm>

namespace corral {
namespace {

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
