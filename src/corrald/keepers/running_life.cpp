#include "corrald/keepers/running_life.h"

namespace corral::running_life {
namespace {

using enum Stage;
using enum Event;
using enum Action;

// clang-format off
constexpr Transition<Stage, Event, Action> table[] = {
    {New,       Prepare,  Spare,     {StartKeeper}},
    {New,       Launch,   Kept,      {StartKeeper}},
    {New,       Adopt,    Asking,    {Connect}},
    {Spare,     Launch,   Kept,      {}},
    {Spare,     Discard,  Over,      {HangUp}},
    {Spare,     Silence,  Over,      {HangUp}},
    {Asking,    Answered, Kept,      {}},
    {Asking,    Silence,  Abandoned, {StopUnits}},
    {Kept,      Ended,    Over,      {HangUp, Report}},
    {Kept,      Silence,  Orphaned,  {StopUnits}},
    {Orphaned,  Emptied,  Over,      {HangUp, FileRemains, Report}},
    {Abandoned, Emptied,  Over,      {HangUp, FileRemains, Report}},
};
// clang-format on

} // namespace

Reaction<Stage, Action> react(Stage stage, Event event) {
    return follow(table, stage, event);
}

} // namespace corral::running_life
