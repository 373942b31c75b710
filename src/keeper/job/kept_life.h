// The job keeper's hold on one step, as a pure state machine. docs/internals/keepers.md draws it.
#pragma once

#include "base/state_machine.h"

namespace corral::kept_life {

enum class Stage {
    Held,      ///< Until the daemon admits the step.
    Admitted,  ///< Until the job runs, and the step's user is known.
    Released,  ///< The step's keeper has had the go-ahead.
    Ending,    ///< It has been told to end the step.
    Called,    ///< The grace is over; until it answers a roll call.
    Condemned, ///< It did not answer, and has been sent SIGKILL.
    Silent,    ///< Its socket closed without a record, but it may still be dumping core.
    Reaped,    ///< It has exited, but its last messages have yet to be read.
    Orphaned,  ///< It is gone; until what it left is dead.
    Done,
};

enum class Event {
    Admit,
    JobRuns,
    End,
    Overdue,
    Answered,
    Reported, ///< The step's keeper has written the record.
    SocketClosed,
    KeeperExited,
    ProcessesChanged,
    Emptied,
    Unkillable,
};

enum class Action {
    SendGo,
    AwaitGrace,  ///< Leads to Overdue.
    AwaitKeeper, ///< Leads to Overdue.
    CallKeeper,
    KillKeeper, ///< Leads to Unkillable.
    KillTasks,
    KillHelpers,
    AwaitDeaths,  ///< Leads to Unkillable.
    LookForEmpty, ///< May raise Emptied.
    DrainNode,
    ForgetKeeper,
    WriteLostRecord,
};

Reaction<Stage, Action> react(Stage stage, Event event);

} // namespace corral::kept_life
