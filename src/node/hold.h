// The daemon's hold on one job's keeper and units: a pure state machine.
#pragma once

#include <optional>
#include <vector>

namespace corral::hold {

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

struct Transition {
    Stage next;
    std::vector<Action> actions;
};

/// Nothing if the event means nothing in that stage.
std::optional<Transition> advance(Stage stage, Event event);

} // namespace corral::hold
