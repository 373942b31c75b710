#include "jobs/life.h"

namespace corral::life {
namespace {

using enum Stage;
using enum Event;
using enum Action;

// clang-format off
constexpr Transition<Stage, Event, Action> table[] = {
    {Arriving,  Stored,      Waiting,   {Acknowledge}},
    {Arriving,  NotStored,   Gone,      {Refuse, Remove}},
    {Arriving,  Restarted,   Waiting,   {}},

    {Waiting,   Chosen,      Claimed,   {Store}},
    {Waiting,   Cancel,      Closing,   {Store}},

    {Claimed,   Stored,      Claimed,   {Load}},
    {Claimed,   Loaded,      Running,   {Launch}},
    {Claimed,   NotBegun,    Clearing,  {Store}},
    {Claimed,   Cancel,      Closing,   {Store}},
    // The row does not say whether the last daemon got as far as the launch. The marker does.
    {Claimed,   Restarted,   Running,   {}},

    {Running,   Cancel,      Cancelled, {Store, EndRun}},
    {Running,   Requeue,     Recalled,  {Store}},
    {Running,   Ended,       Gone,      {Remove}},
    {Running,   Interrupted, Clearing,  {CountRun, Store}},
    {Running,   NotBegun,    Clearing,  {Store}},

    // Only once it is stored, so that a run that was ended for it is always followed by another.
    {Recalled,  Stored,      Recalled,  {EndRun}},
    {Recalled,  Restarted,   Recalled,  {EndRun}},
    {Recalled,  Cancel,      Cancelled, {Store, EndRun}},
    {Recalled,  Ended,       Clearing,  {CountRun, Store}},
    {Recalled,  Interrupted, Clearing,  {CountRun, Store}},
    {Recalled,  NotBegun,    Clearing,  {Store}},

    {Cancelled, Restarted,   Cancelled, {EndRun}},
    {Cancelled, Ended,       Gone,      {Remove}},
    // The record of that run promises another, so a last one must say that it was cancelled.
    {Cancelled, Interrupted, Closing,   {CountRun, Store}},
    {Cancelled, NotBegun,    Closing,   {Store}},

    {Clearing,  Stored,      Clearing,  {Clear}},
    {Clearing,  Restarted,   Clearing,  {Clear}},
    {Clearing,  Cleared,     Waiting,   {Store}},
    {Clearing,  Cancel,      Closing,   {Store}},

    {Closing,   Stored,      Closing,   {WriteRecord}},
    {Closing,   Restarted,   Closing,   {WriteRecord}},
    {Closing,   Filed,       Gone,      {Remove}},
};
// clang-format on

} // namespace

Reaction<Stage, Action> react(Stage stage, Event event) {
    return follow(table, stage, event);
}

} // namespace corral::life
