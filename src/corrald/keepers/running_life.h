// A job that has a keeper, as the daemon sees it: a pure state machine.
#pragma once

#include "base/state_machine.h"

namespace corral::running_life {

enum class Stage {
    New,
    Spare,  ///< Its keeper is blank.
    Asking, ///< An earlier daemon's job, whose keeper has yet to answer.
    Kept,
    Orphaned,  ///< Its keeper died. What it held is known, and stays taken until it is empty.
    Abandoned, ///< The same, but its keeper never said what it held.
    Over,
};

enum class Event {
    Prepare,
    Launch,
    Adopt,
    Answered, ///< The keeper has described its job.
    Ended,    ///< The keeper has written the job's record.
    Silence,  ///< The keeper is gone, or has no job.
    Discard,
    Emptied, ///< Its slice is stopped, and has no process.
};

enum class Action {
    StartKeeper,
    Connect,
    HangUp,
    StopUnits,
    FileRemains, ///< Whatever has a marker and no record is lost.
    Report,      ///< Tell the node that it is over.
};

Reaction<Stage, Action> react(Stage stage, Event event);

} // namespace corral::running_life
