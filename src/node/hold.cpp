#include "node/hold.h"

namespace corral::hold {

std::optional<Transition> advance(Stage stage, Event event) {
    using enum Stage;
    using enum Event;
    using enum Action;
    struct Row {
        Stage stage;
        Event event;
        Transition transition;
    };
    // clang-format off
    static const Row table[] = {
        {New,       Prepare,  {Spare,     {StartKeeper}}},
        {New,       Launch,   {Kept,      {StartKeeper}}},
        {New,       Adopt,    {Asking,    {Connect}}},
        {Spare,     Launch,   {Kept,      {}}},
        {Spare,     Discard,  {Over,      {HangUp}}},
        {Spare,     Silence,  {Over,      {HangUp}}},
        {Asking,    Answered, {Kept,      {}}},
        {Asking,    Silence,  {Abandoned, {StopUnits}}},
        {Kept,      Ended,    {Over,      {HangUp, Report}}},
        {Kept,      Silence,  {Orphaned,  {StopUnits}}},
        {Orphaned,  Emptied,  {Over,      {HangUp, FileRemains, Report}}},
        {Abandoned, Emptied,  {Over,      {HangUp, FileRemains, Report}}},
    };
    // clang-format on
    for (const Row& row : table)
        if (row.stage == stage && row.event == event)
            return row.transition;
    return std::nullopt;
}

} // namespace corral::hold
