// A step's life in its keeper, as a pure state machine. docs/internals/keepers.md draws it.
#pragma once

#include "base/state_machine.h"

namespace corral::step_life {

enum class Stage {
    AwaitingBoth,
    AwaitingGo,     ///< The job keeper's go-ahead.
    AwaitingClient, ///< The client's descriptors.
    Enclosing,      ///< Its cgroups and limits are being made.
    Starting,       ///< Until every task has reached its program.
    Running,
    Suspended,

    // The tasks have exited by themselves.
    Lingering, ///< What they left behind has a moment to finish writing.
    Tidying,   ///< It has been killed; until the cgroup is empty.
    Flushing,  ///< The counters are read; the helpers pass on the last output.

    // corral has ended it, and the record will say why.
    Stopping, ///< SIGTERM has been sent, and the grace runs.
    Killing,  ///< As Tidying.
    Closing,  ///< As Flushing.

    Done,
};

enum class Event {
    Go,
    Explained, ///< The daemon says what the step waits for.
    ClientBegan,
    DetachedClientLeft,
    Enclosed,
    RankReady, ///< The next task's descriptors are at hand.
    AllStarted,
    Suspend,
    Resume,
    Attach,
    RankFailed,
    MemoryChanged,
    ProcessesChanged,
    TasksExited,
    WritersGone, ///< Nothing that they left can have output, or its time is up.
    TasksGone,   ///< They have exited, and left nothing in the cgroup.
    Emptied,     ///< Nothing of the tasks is left, in any cgroup.
    HelpersGone,

    // Each of these three comes with a cause.
    End,
    OutOfMemory,
    Lost, ///< Its job keeper has died. This cause replaces an earlier one.

    // Timers.
    GraceOver,
    HelperLate,
    ServerLate, ///< The MPI server has not exited, though it was dismissed.
    HelpersUnkillable,
    SlowToDie,
    Unkillable,
};

enum class Action {
    TakeGo,
    TakeDescriptors,
    AnnounceWait,
    HoldSuspension,
    DropSuspension,
    HoldViewer,
    Enclose, ///< Raises Enclosed.
    Launch,  ///< Leads to RankReady for each task.
    StartRank,
    AnnounceRunning,
    SendOwedSignals,
    Freeze,
    Thaw,
    PassViewer,
    BlameRank, ///< May raise End.

    LookForOom,     ///< May raise OutOfMemory.
    LookForExits,   ///< May raise TasksExited.
    LookForWriters, ///< May raise WritersGone.
    LookForQuiet,   ///< May raise TasksGone.
    LookForEmpty,   ///< May raise Emptied.
    LookForHelpers, ///< May raise HelpersGone.

    AwaitLeftovers, ///< Leads to WritersGone.
    NameLeftovers,
    NameDetachedSteps,
    TakeCause,
    Terminate,
    StartGrace,   ///< Leads to GraceOver.
    KillTasks,    ///< Leads to SlowToDie.
    HurryHelper,  ///< Leads to HelperLate.
    KillHelper,   ///< The one for its streams. Leads to HelpersUnkillable if that lives on.
    KillServer,   ///< Likewise, and all other helpers with it.
    AnnounceSlow, ///< Leads to Unkillable.
    DrainNode,
    DrainForHelpers,
    TakeReadings,
    DismissHelpers,
    SkipReadings,
    WriteRecord,
};

Reaction<Stage, Action> react(Stage stage, Event event);

} // namespace corral::step_life
