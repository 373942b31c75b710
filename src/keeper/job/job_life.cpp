#include "keeper/job/job_life.h"

namespace corral::job_life {
namespace {

using enum Stage;
using enum Event;
using enum Action;

constexpr AnyOf<Stage> started{Running, Suspended};
constexpr AnyOf<Stage> unended{Blank, Waiting, Preparing, started};

// clang-format off
constexpr Transition<Stage, Event, Action> table[] = {
    {Blank,       Accepted,                     Waiting,     {}},
    {Blank,       {Refused, End, DaemonGone},   Gone,        {Exit}},

    {Waiting,     Changed,                      same_stage,  {LookForReadiness}},
    {Waiting,     Ready,                        Preparing,   {RunProlog}},
    {Waiting,     End,                          Withdrawing, {EndSteps, LookForSteps}},

    {Preparing,   PrologPassed,                 Running,     {StartClock, ReleaseSteps, ReportStart}},
    {Preparing,   PrologFailed,                 Ending,      {EndSteps, LookForSteps}},
    {Preparing,   End,                          Interrupted, {EndSteps, ReleaseClient}},

    {started,     Changed,                      same_stage,  {ReleaseSteps, LookForSuspension}},
    {Running,     AllSuspended,                 Suspended,   {PauseClock}},
    {Suspended,   NotAllSuspended,              Running,     {ResumeClock}},
    {started,     End,                          Ending,      {EndSteps, LookForSteps}},

    {Withdrawing, Changed,                      same_stage,  {LookForSteps}},
    {Withdrawing, StepsGone,                    Recorded,    {AddUp, WriteRecord, AwaitFarewell}},
    {Interrupted, Changed,                      same_stage,  {ReleaseClient}},
    {Interrupted, {PrologPassed, PrologFailed}, Ending,      {LookForSteps}},
    {Ending,      Changed,                      same_stage,  {LookForSteps}},
    {Ending,      StepsGone,                    Cleaning,    {AddUp, RunEpilog}},
    {Cleaning,    CleanedUp,                    Recorded,    {WriteRecord, AwaitFarewell}},
    {Recorded,    {DaemonGone, FarewellOver},   Gone,        {Exit}},
};
// clang-format on

} // namespace

Reaction<Stage, Action> react(Stage stage, Event event) {
    return follow(table, stage, event);
}

bool takes_steps(Stage stage) {
    return unended.has(stage);
}

} // namespace corral::job_life
