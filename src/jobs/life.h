// A job's life as the queue sees it, from its submission to its last record: a pure state machine.
#pragma once

#include "base/state_machine.h"

#include <string_view>

namespace corral::life {

enum class Stage {
    Arriving, ///< Its row is being written. Nobody has been told its id.
    Waiting,
    Claimed,   ///< It has resources, and that is being written before anything starts.
    Running,   ///< A keeper has it, or may have.
    Recalled,  ///< Its run is being ended, and it will wait again.
    Cancelled, ///< Its run is being ended, and it will not.
    Clearing,  ///< It will wait again once its last run's units and spool files are gone.
    Closing,   ///< No keeper will write its record, so the daemon does.
    Gone,
};

constexpr auto names_of(Stage) {
    return std::to_array<std::string_view>({"arriving", "waiting", "claimed", "running", "recalled",
                                            "cancelled", "clearing", "closing", "gone"});
}

enum class Event {
    Stored,    ///< Its present stage is on the disk.
    NotStored, ///< The disk would not take it. The write is tried again.
    Chosen,    ///< By the scheduler.
    Loaded,    ///< Its request has been read back.
    Cancel,    ///< Also when an array has no element left.
    Requeue,
    Ended,       ///< Its run has a record.
    Interrupted, ///< The same, but it was requeued or lost, and may run again.
    NotBegun,    ///< Its keeper is gone, and left no marker.
    Cleared,
    Filed,     ///< The history has the record that the daemon wrote.
    Restarted, ///< A new daemon has read its row.
};

enum class Action {
    Store,       ///< Write its row, and then report Stored.
    Acknowledge, ///< Give the submitter its id.
    Refuse,
    Load,
    Launch,
    EndRun,
    CountRun, ///< The next run is a restart.
    Clear,
    WriteRecord,
    Remove,
};

Reaction<Stage, Action> react(Stage stage, Event event);

/// Whether a keeper may have it.
constexpr bool is_launched(Stage stage) {
    return stage == Stage::Running || stage == Stage::Recalled || stage == Stage::Cancelled;
}

} // namespace corral::life
