// A job's life as the queue sees it, from its submission to its last record: a pure state machine.
#pragma once

#include "base/state_machine.h"

#include <string>
#include <string_view>

namespace corral::life {

enum class Stage : uint8_t {
    Arriving, ///< Its row is being written. Nobody has been told its id.
    Waiting,
    Joining,   ///< A step wants to join it, so it is being given a keeper to wait in.
    Joined,    ///< It waits in a keeper.
    Admitting, ///< There it has been given resources, and that is being written.
    Claimed,   ///< It has resources, and that is being written before anything starts.
    Running,   ///< A keeper has it, or may have.
    Recalled,  ///< Its run is being ended, and it will wait again.
    Cancelled, ///< Its run is being ended, and it will not.
    Clearing,  ///< It will wait again once its last run's units and spool files are gone.
    Closing,   ///< No keeper will write its record, so the daemon does.
    Gone,
};

constexpr auto names_of(Stage) {
    return std::to_array<std::string_view>({"arriving", "waiting", "joining", "joined", "admitting",
                                            "claimed", "running", "recalled", "cancelled",
                                            "clearing", "closing", "gone"});
}

enum class Event {
    Stored,    ///< Its present stage is on the disk.
    NotStored, ///< The disk would not take it. The write is tried again.
    Chosen,    ///< By the scheduler.
    Join,      ///< A step is for it.
    Found,     ///< A keeper has run it, or does, though its row does not say so.
    Ungranted, ///< Its keeper says that it has no resources.
    KeeperGone,
    Loaded, ///< Its request has been read back.
    Cancel, ///< Also when an array has no element left.
    Requeue,
    Ended,       ///< Its run has a record.
    Interrupted, ///< The same, but it was requeued or lost, and may run again.
    Finished,    ///< The same, and it ended by itself before it could be preempted.
    NotBegun,    ///< Its keeper is gone, and left no marker.
    Cleared,
    Filed,     ///< The history has the record that the daemon wrote.
    Revived,   ///< It had left the queue, and has been put back.
    Rerun,     ///< Then, unless it is an array.
    Restarted, ///< A new daemon has read its row.
};

enum class Action {
    Store, ///< Write its row, and then report Stored.
    Announce,
    AwaitClient, ///< If it has one.
    Load,
    Launch,
    Admit,   ///< Give its keeper the grant.
    Inquire, ///< Find out whether it still has a keeper.
    EndRun,
    CountRun, ///< The next run is a restart.
    Clear,
    WriteRecord,
    Remove,
};

/// A job's stage, which nothing but the table can change.
class Life {
public:
    Life() = default;

    Stage stage() const { return stage_; }
    /// Whether the event means anything in this stage.
    bool takes(Event event) const;
    /// Gives the actions that are due.
    std::span<const Action> advance(Event event);

    // As it is stored.
    std::string text() const;
    static Life parse(std::string_view text);

    auto operator<=>(const Life&) const = default;

private:
    explicit Life(Stage stored) : stage_(stored) {}

    Stage stage_ = Stage::Arriving;
};

/// Whether it will want resources, and has none.
constexpr bool waits(Stage stage) {
    return stage == Stage::Waiting || stage == Stage::Joining || stage == Stage::Joined ||
           stage == Stage::Clearing;
}

constexpr bool will_wait(Stage stage) {
    return waits(stage) || stage == Stage::Recalled;
}

/// Whether it has been given resources, and a keeper may have it.
constexpr bool is_launched(Stage stage) {
    return stage == Stage::Running || stage == Stage::Recalled || stage == Stage::Cancelled;
}

constexpr bool may_have_keeper(Stage stage) {
    return is_launched(stage) || stage == Stage::Joined || stage == Stage::Admitting;
}

} // namespace corral::life
