#include "keeper/slurm/slurm_life.h"

namespace corral::slurm_life {
namespace {

using enum Stage;
using enum Event;
using enum Action;

constexpr AnyOf<Stage> with_tasks{Watching, Holding};
constexpr AnyOf<Stage> holding_none{Waiting, Listening, Greeted, Watching};
constexpr AnyOf<Event> any_task{ConfinedTask, LooseTask};

// clang-format off
constexpr Transition<Stage, Event, Action> table[] = {
    {Waiting,               Go,           Listening,  {Listen}},
    {Listening,             Hello,        Greeted,    {}},
    {Greeted,               ConfinedTask, Watching,   {StartMeasuring, NoteTask}},
    {Greeted,               LooseTask,    Holding,    {Enclose, StartMeasuring, MoveTask}},
    {Watching,              any_task,     same_stage, {NoteTask}},
    {Holding,               any_task,     same_stage, {MoveTask}},
    {{Greeted, with_tasks}, GoneTask,     same_stage, {NoteGoneTask}},
    {{Greeted, with_tasks}, AllForked,    same_stage, {ReportStart}},
    // Slurm removes its cgroups as soon as the last exit has been answered.
    {Watching,              TaskExited,   same_stage, {NoteExit, ReadIfAllExited}},
    // slurmstepd waits for whatever holds the tasks' output open, and then drains the node.
    {Holding,               TaskExited,   same_stage, {NoteExit, KillIfAllExited}},
    {{Greeted, Purging},    TaskExited,   same_stage, {NoteExit}},

    // slurmstepd's pidfd is watched only now, so that no last word of its own is missed.
    {{Greeted, with_tasks}, PluginClosed, same_stage, {WatchStepd}},
    {Listening,             PluginClosed, Done,       {TakeCause, WriteRecord}},
    {Greeted,               Goodbye,      Done,       {WriteRecord}},
    {Watching,              Goodbye,      Purging,    {Read, KillTasks}},
    {Holding,               Goodbye,      Purging,    {KillTasks}},
    {Greeted,               StepdExited,  Done,       {ReportStepdDeath, TakeCause, TellSlurm, WriteRecord}},
    {with_tasks,            StepdExited,  Purging,    {ReportStepdDeath, TakeCause, KillTasks, TellSlurm}},
    {holding_none,          End,          Done,       {TakeCause, WriteRecord}},
    {Holding,               End,          Purging,    {TakeCause, KillTasks}},

    {Purging,               Unkillable,   same_stage, {DrainNode}},
    {Purging,               Emptied,      Done,       {WriteRecord}},
};
// clang-format on

} // namespace

Reaction<Stage, Action> react(Stage stage, Event event) {
    return follow(table, stage, event);
}

} // namespace corral::slurm_life
