#include "keeper/job/hold_life.h"

namespace corral::hold_life {
namespace {

using enum Stage;
using enum Event;
using enum Action;

constexpr AnyOf<Stage> alive{Held, Admitted, Released};

// clang-format off
constexpr Transition<Stage, Event, Action> table[] = {
    {Held,               Admit,            Admitted,   {}},
    {Admitted,           JobRuns,          Released,   {SendGo}},
    {alive,              Reported,         Done,       {ForgetKeeper}},
    {Reaped,             Reported,         Done,       {}},

    {alive,              SocketClosed,     Silent,     {KillTasks}},
    {alive,              KeeperExited,     Reaped,     {}},
    {Silent,             KeeperExited,     Orphaned,   {}},
    {Reaped,             SocketClosed,     Orphaned,   {KillTasks, LookForEmpty}},
    {Orphaned,           ProcessesChanged, same_stage, {LookForEmpty}},
    {Orphaned,           Emptied,          Done,       {WriteLostRecord}},
    {{Silent, Orphaned}, Unkillable,       same_stage, {DrainNode}},
};
// clang-format on

} // namespace

Reaction<Stage, Action> react(Stage stage, Event event) {
    return follow(table, stage, event);
}

} // namespace corral::hold_life
