#include "keeper/job/kept_life.h"

namespace corral::kept_life {
namespace {

using enum Stage;
using enum Event;
using enum Action;

constexpr AnyOf<Stage> unended{Held, Admitted, Released};
constexpr AnyOf<Stage> alive{unended, Ending, Called, Condemned};
constexpr AnyOf<Stage> dying{Condemned, Silent, Orphaned};

// clang-format off
constexpr Transition<Stage, Event, Action> table[] = {
    {Held,     Admit,            Admitted,   {}},
    {Admitted, JobRuns,          Released,   {SendGo}},
    {alive,    Reported,         Done,       {ForgetKeeper}},
    {Reaped,   Reported,         Done,       {}},

    // A keeper that answers is left alone, however long its tasks take to die.
    {unended,  End,              Ending,     {AwaitGrace}},
    {Ending,   Overdue,          Called,     {KillTasks, CallKeeper, AwaitKeeper}},
    {Called,   Answered,         Ending,     {AwaitKeeper}},
    {Called,   Overdue,          Condemned,  {KillHelpers, KillKeeper}},

    {alive,    SocketClosed,     Silent,     {KillTasks, KillHelpers, AwaitDeaths}},
    {alive,    KeeperExited,     Reaped,     {}},
    {Silent,   KeeperExited,     Orphaned,   {}},
    {Reaped,   SocketClosed,     Orphaned,   {KillTasks, KillHelpers, AwaitDeaths, LookForEmpty}},
    {Orphaned, ProcessesChanged, same_stage, {LookForEmpty}},
    {Orphaned, Emptied,          Done,       {WriteLostRecord}},
    {dying,    Unkillable,       same_stage, {DrainNode}},
};
// clang-format on

} // namespace

Reaction<Stage, Action> react(Stage stage, Event event) {
    return follow(table, stage, event);
}

} // namespace corral::kept_life
