#include "keeper/step/step_life.h"

namespace corral::step_life {
namespace {

using enum Stage;
using enum Event;
using enum Action;

constexpr AnyOf<Stage> without_go{AwaitingBoth, AwaitingGo};
constexpr AnyOf<Stage> without_client{AwaitingBoth, AwaitingClient};
constexpr AnyOf<Stage> unstarted{without_go, AwaitingClient, Enclosing};
constexpr AnyOf<Stage> active{Starting, Running, Suspended};
constexpr AnyOf<Stage> unended{active, Lingering, Tidying, Flushing};
constexpr AnyOf<Stage> ended{Stopping, Killing, Closing};
constexpr AnyOf<Stage> waning{Lingering, Stopping};
constexpr AnyOf<Stage> emptying{Tidying, Killing};
constexpr AnyOf<Stage> emptied{Flushing, Closing};
constexpr AnyOf<Event> any_end{End, OutOfMemory, Lost};

// clang-format off
constexpr Transition<Stage, Event, Action> table[] = {
    {AwaitingBoth,       Go,                 AwaitingClient, {TakeGo}},
    {AwaitingBoth,       ClientBegan,        AwaitingGo,     {TakeDescriptors}},
    {AwaitingGo,         Go,                 Enclosing,      {TakeGo, Enclose}},
    {AwaitingClient,     ClientBegan,        Enclosing,      {TakeDescriptors, Enclose}},
    {Enclosing,          Enclosed,           Starting,       {Launch}},
    {without_go,         Explained,          same_stage,     {AnnounceWait}},
    {unstarted,          Suspend,            same_stage,     {HoldSuspension}},
    {unstarted,          Resume,             same_stage,     {DropSuspension}},
    {unstarted,          Attach,             same_stage,     {HoldViewer}},
    {unstarted,          any_end,            Done,           {TakeCause, SkipReadings, WriteRecord}},
    {without_client,     DetachedClientLeft, Done,           {TakeCause, SkipReadings, WriteRecord}},

    {active,             RankReady,          same_stage,     {StartRank}},
    {Starting,           AllStarted,         Running,        {AnnounceRunning, SendOwedSignals}},
    {active,             AllStarted,         same_stage,     {SendOwedSignals}},
    {active,             Suspend,            Suspended,      {Freeze}},
    {active,             Resume,             Running,        {Thaw}},
    {{unended, ended},   Attach,             same_stage,     {PassViewer}},
    {unended,            RankFailed,         same_stage,     {BlameRank}},
    {unended,            MemoryChanged,      same_stage,     {LookForOom}},

    {active,             ProcessesChanged,   same_stage,     {LookForExits}},
    {Lingering,          ProcessesChanged,   same_stage,     {LookForWriters}},
    {Stopping,           ProcessesChanged,   same_stage,     {LookForQuiet}},
    {emptying,           ProcessesChanged,   same_stage,     {LookForEmpty}},
    {emptied,            ProcessesChanged,   same_stage,     {LookForHelpers}},
    {active,             TasksExited,        Lingering,      {AwaitLeftovers, LookForWriters}},
    {Lingering,          WritersGone,        Tidying,        {NameLeftovers, KillTasks, LookForEmpty}},
    {Stopping,           TasksGone,          Killing,        {KillTasks, LookForEmpty}},
    {Tidying,            Emptied,            Flushing,       {NameDetachedSteps, TakeReadings, DismissHelpers, LookForHelpers}},
    {Killing,            Emptied,            Closing,        {TakeReadings, DismissHelpers, LookForHelpers}},
    {emptied,            HelpersGone,        Done,           {WriteRecord}},

    {active,             End,                Stopping,       {TakeCause, Terminate, StartGrace, LookForQuiet}},
    {active,             OutOfMemory,        Killing,        {TakeCause, KillTasks, StartGrace, LookForEmpty}},
    {Lingering,          {End, OutOfMemory}, Killing,        {TakeCause, KillTasks, StartGrace, LookForEmpty}},
    {{active, waning},   Lost,               Killing,        {TakeCause, KillHelper, KillTasks, StartGrace, LookForEmpty}},
    {emptying,           Lost,               Killing,        {TakeCause, KillHelper, StartGrace, LookForEmpty}},
    {emptied,            Lost,               Closing,        {TakeCause, KillHelper, StartGrace, LookForHelpers}},
    {Tidying,            {End, OutOfMemory}, Killing,        {TakeCause, StartGrace, LookForEmpty}},
    {Flushing,           {End, OutOfMemory}, Closing,        {TakeCause, StartGrace, LookForHelpers}},

    {Stopping,           GraceOver,          Killing,        {KillTasks, HurryHelper, LookForEmpty}},
    {{Killing, Closing}, GraceOver,          same_stage,     {HurryHelper}},
    {{Killing, Closing}, HelperLate,         same_stage,     {KillHelper}},
    {emptied,            ServerLate,         same_stage,     {KillServer}},
    {{ended, Flushing},  HelpersUnkillable,  same_stage,     {DrainForHelpers}},
    {emptying,           SlowToDie,          same_stage,     {AnnounceSlow}},
    {emptying,           Unkillable,         same_stage,     {DrainNode}},
};
// clang-format on

} // namespace

Reaction<Stage, Action> react(Stage stage, Event event) {
    return follow(table, stage, event);
}

} // namespace corral::step_life
