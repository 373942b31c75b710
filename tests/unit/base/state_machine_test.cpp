#include "fixtures.h"
#include "keeper/job/job_life.h"

namespace corral::job_life {
namespace {

using Machine = StateMachine<Stage, Event, Action, int>;

TEST(StateMachine, FinishesARowBeforeAnEventThatItsActionsRaise) {
    std::vector<std::pair<Action, int>> done;
    Machine machine(Stage::Preparing, [&](Action action, int detail) {
        if (action == Action::StartClock)
            machine.raise(Event::End, 2);
        done.emplace_back(action, detail);
    });
    machine.raise(Event::PrologPassed, 1);
    EXPECT_THAT(done,
                ElementsAre(std::pair(Action::StartClock, 1), std::pair(Action::ReleaseSteps, 1),
                            std::pair(Action::ReportStart, 1), std::pair(Action::EndSteps, 2),
                            std::pair(Action::LookForSteps, 2)));
}

TEST(StateMachine, TakesEventsAgainAfterAnActionHasThrown) {
    Machine machine(Stage::Waiting, [](Action action, int) {
        if (action == Action::RunProlog)
            fail_invalid("no fork");
    });
    EXPECT_EQ(error_of([&] { machine.raise(Event::Ready); }), "no fork");
    machine.raise(Event::End);
    EXPECT_EQ(machine.stage(), Stage::Interrupted);
}

} // namespace
} // namespace corral::job_life
