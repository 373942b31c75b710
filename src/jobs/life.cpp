#include "jobs/life.h"

#include "base/enum_names.h"

namespace corral::life {
namespace {

using enum Stage;
using enum Event;
using enum Action;

constexpr AnyOf<Stage> loading{Claimed, Joining};
constexpr AnyOf<Stage> kept{Running, Joined, Admitting};

// For a job without a row, Stored follows Store at once.
// clang-format off
constexpr Transition<Stage, Event, Action> table[] = {
    {Arriving,  Stored,      Waiting,    {Announce}},
    {Arriving,  NotStored,   Gone,       {Remove}},
    {Arriving,  Restarted,   Waiting,    {AwaitClient}},
    // It starts at once, and gets no row.
    {Arriving,  Chosen,      Running,    {Launch}},

    {Waiting,   Restarted,   Waiting,    {AwaitClient}},
    {Waiting,   Chosen,      Claimed,    {Store}},
    {Waiting,   Join,        Joining,    {Store}},
    {Waiting,   Cancel,      Closing,    {Store}},

    {{Arriving, Waiting, Clearing, Joined}, Found, Running, {Store}},

    {loading,   Stored,      same_stage, {Load}},
    {loading,   NotBegun,    Clearing,   {Store}},
    {loading,   Cancel,      Closing,    {Store}},
    {Claimed,   Loaded,      Running,    {Launch}},
    {Joining,   Loaded,      Joined,     {Launch}},
    // The row does not say whether the last daemon got as far as the launch. The marker does.
    {Claimed,   Restarted,   Running,    {Inquire}},
    {Joining,   Restarted,   Joined,     {Inquire}},

    {Joined,    Chosen,      Admitting,  {Store}},
    {Joined,    Restarted,   Joined,     {Inquire}},
    {Admitting, Stored,      Running,    {Admit}},
    {Admitting, KeeperGone,  Running,    {}},
    {{Admitting, Running}, Restarted, Running, {Inquire}},
    {Running,   Ungranted,   Joined,     {Store}},

    {kept,      Cancel,      Cancelled,  {Store, EndRun}},
    {kept,      Ended,       Gone,       {Remove}},
    {kept,      Interrupted, Clearing,   {CountRun, Store}},
    {kept,      NotBegun,    Clearing,   {Store}},
    {Running,   Requeue,     Recalled,   {Store}},

    // Only once it is stored, so that a run that was ended for it is always followed by another.
    {Recalled,  Stored,      Recalled,   {EndRun}},
    {Recalled,  Restarted,   Recalled,   {EndRun, Inquire}},
    {Recalled,  Cancel,      Cancelled,  {Store, EndRun}},
    {Recalled,  Ended,       Clearing,   {CountRun, Store}},
    {Recalled,  Interrupted, Clearing,   {CountRun, Store}},
    {Recalled,  Finished,    Gone,       {Remove}},
    {Recalled,  NotBegun,    Clearing,   {Store}},

    {Cancelled, Restarted,   Cancelled,  {EndRun, Inquire}},
    {Cancelled, Ended,       Gone,       {Remove}},
    // The record of that run promises another, so a last one must say that it was cancelled.
    {Cancelled, Interrupted, Closing,    {CountRun, Store}},
    {Cancelled, NotBegun,    Closing,    {Store}},

    {Clearing,  Stored,      Clearing,   {Clear}},
    {Clearing,  Restarted,   Clearing,   {Clear}},
    {Clearing,  Cleared,     Waiting,    {Store, AwaitClient}},
    {Clearing,  Cancel,      Closing,    {Store}},

    {Closing,   Stored,      Closing,    {WriteRecord}},
    {Closing,   Restarted,   Closing,    {WriteRecord}},
    {Closing,   Filed,       Gone,       {Remove}},

    {Gone,      Revived,     Waiting,    {Store}},
    {Waiting,   Rerun,       Clearing,   {Store}},
};
// clang-format on

} // namespace

bool Life::takes(Event event) const {
    return follow(table, stage_, event).differs_from(stage_);
}

std::span<const Action> Life::advance(Event event) {
    const auto reaction = follow(table, stage_, event);
    stage_ = reaction.stage;
    return reaction.actions;
}

std::string Life::text() const {
    return name_of(stage_);
}

Life Life::parse(std::string_view text) {
    return Life(parse_enum<Stage>(text));
}

} // namespace corral::life
