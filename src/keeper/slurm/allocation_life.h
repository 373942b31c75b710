// How a job of Slurm's comes to its end on a node, as a pure state machine.
// docs/internals/keepers.md draws it.
#pragma once

#include "base/state_machine.h"

namespace corral::allocation_life {

enum class Stage {
    Idle,    ///< It has no step, but may get more.
    Busy,    ///< It has steps.
    Closing, ///< Slurm has finished with it; until its steps have their records.
    Judging, ///< Until slurmctld has said how it ended.
    Done,
};

enum class Event {
    StepAdded,
    StepsGone,
    Epilog,
    Due,      ///< It is time for a question.
    GoesOn,   ///< slurmctld's answer.
    HasEnded, ///< Its other answer.
    NoAnswer,
    GaveUp, ///< There will be none.
    End,    ///< corral's own job is being ended.
};

enum class Action {
    PlanIntroduction, ///< Leads to Due, unless slurmctld has answered before.
    PlanIdleQuestion, ///< Leads to Due, as do the next two.
    PlanLastQuestion,
    PlanRepetition,
    Ask, ///< Leads to GoesOn, HasEnded, NoAnswer or GaveUp.
    TakeNoMoreSteps,
    StopClock,
    Finish,
};

Reaction<Stage, Action> react(Stage stage, Event event);

} // namespace corral::allocation_life
