// A job's life in its keeper, as a pure state machine. docs/internals/keepers.md draws it.
#pragma once

#include "base/state_machine.h"

namespace corral::job_life {

enum class Stage {
    Blank,     ///< The keeper has no job yet.
    Waiting,   ///< For its grant, and for its user to be looked up.
    Preparing, ///< The prolog runs.
    Running,
    Suspended,   ///< None of its steps can run, and its clock is stopped.
    Withdrawing, ///< Ended before the prolog began; until its steps are gone.
    Interrupted, ///< Ended while the prolog runs; until that is over.
    Ending,      ///< Until its steps are gone.
    Cleaning,    ///< The epilog runs, and the scratch folder is removed.
    Recorded,    ///< Until the daemon hangs up.
    Gone,
};

enum class Event {
    Accepted, ///< The job and its first step have their markers.
    Refused,
    Changed, ///< A grant, a user or a step has; the actions look at what follows from it.
    Ready,
    PrologPassed,
    PrologFailed,
    AllSuspended,
    NotAllSuspended,
    End, ///< A cancel, the time limit, SIGTERM, or the end of its first step.
    StepsGone,
    CleanedUp,
    DaemonGone,
    FarewellOver,
};

enum class Action {
    LookForReadiness, ///< May raise Ready.
    RunProlog,        ///< Leads to PrologPassed or PrologFailed.
    StartClock,
    ReleaseSteps, ///< Gives the go-ahead to each step that is ready for it.
    ReportStart,
    LookForSuspension, ///< Raises AllSuspended or NotAllSuspended.
    PauseClock,
    ResumeClock,
    EndSteps,
    LookForSteps, ///< May raise StepsGone.
    ReleaseClient,
    AddUp,
    RunEpilog, ///< Leads to CleanedUp.
    WriteRecord,
    AwaitFarewell, ///< Leads to FarewellOver.
    Exit,
};

Reaction<Stage, Action> react(Stage stage, Event event);

/// Whether steps may be added, and spare keepers be made for them.
bool takes_steps(Stage stage);

} // namespace corral::job_life
