#include "keeper/slurm/allocation_life.h"

namespace corral::allocation_life {
namespace {

using enum Stage;
using enum Event;
using enum Action;

constexpr AnyOf<Event> last_word{HasEnded, GaveUp, End};

// clang-format off
constexpr Transition<Stage, Event, Action> table[] = {
    {Idle,                  StepAdded,          Busy,       {PlanIntroduction}},
    {Busy,                  NoAnswer,           same_stage, {PlanRepetition}},
    {{Idle, Busy, Judging}, Due,                same_stage, {Ask}},

    // The epilog may never come: slurmd runs it only if it has started since the plugin came.
    {Busy,                  StepsGone,          Idle,       {PlanIdleQuestion}},
    {{Idle, Judging},       {GoesOn, NoAnswer}, same_stage, {PlanRepetition}},
    {Idle,                  last_word,          Done,       {TakeNoMoreSteps, StopClock, Finish}},

    {Busy,                  Epilog,             Closing,    {TakeNoMoreSteps}},
    {Closing,               StepsGone,          Judging,    {StopClock, PlanLastQuestion}},
    {Idle,                  Epilog,             Judging,    {TakeNoMoreSteps, StopClock, PlanLastQuestion}},
    {Judging,               last_word,          Done,       {Finish}},

    {Busy,                  End,                Done,       {TakeNoMoreSteps, StopClock, Finish}},
    {Closing,               End,                Done,       {StopClock, Finish}},
};
// clang-format on

} // namespace

Reaction<Stage, Action> react(Stage stage, Event event) {
    return follow(table, stage, event);
}

} // namespace corral::allocation_life
