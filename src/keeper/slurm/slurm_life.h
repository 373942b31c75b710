// The life of a step that Slurm launches, as a pure state machine.
// docs/internals/keepers.md draws it.
#pragma once

#include "base/state_machine.h"

namespace corral::slurm_life {

enum class Stage {
    Waiting,   ///< For the go-ahead. Until then the plugin's messages are left unread.
    Listening, ///< For the plugin's greeting.
    Greeted,   ///< For the first task.
    Watching,  ///< The tasks are in cgroups of Slurm's, and are Slurm's to keep.
    Holding,   ///< The tasks have been moved into the step's scope.
    Purging,   ///< The tasks have been killed; until their cgroup is empty.
    Done,
};

enum class Event {
    Go,
    Hello,
    ConfinedTask, ///< One has been forked, in a cgroup of Slurm's.
    LooseTask,    ///< One has been forked, in none.
    GoneTask,     ///< One was forked, and had exited before this keeper came to look.
    AllForked,
    TaskExited,
    Goodbye,
    PluginClosed,
    StepdExited,
    End, ///< An order, SIGTERM, or the death of the job keeper.
    Emptied,
    Unkillable,
};

enum class Action {
    Listen,
    Enclose,
    StartMeasuring,
    NoteTask,
    MoveTask,
    NoteGoneTask,
    ReportStart,
    NoteExit,
    ReadIfAllExited,
    KillIfAllExited,
    Read,
    WatchStepd, ///< Leads to StepdExited.
    ReportStepdDeath,
    TellSlurm, ///< Has the step ended there, and says why in the job's log.
    TakeCause,
    KillTasks, ///< Leads to Emptied, and to Unkillable if that takes too long.
    DrainNode,
    WriteRecord,
};

Reaction<Stage, Action> react(Stage stage, Event event);

} // namespace corral::slurm_life
