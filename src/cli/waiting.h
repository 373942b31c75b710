// Waiting for the daemon's news. No connection to the bus is held meanwhile, except with -H, and
// the wait outlasts a restart of the daemon or of the bus.
#pragma once

#include "base/event_loop.h"
#include "cli/invocation.h"
#include "job/id.h"

namespace corral::cli {

/// Returns once the job or step has ended, or if there is no such thing. Runs the loop meanwhile,
/// which must not be one that serves the bus.
void await_end(Invocation& invocation, const Id& id, EventLoop& loop);

/// Returns once `done` is true. Asks it now, and after each change in the state of the job or of
/// one of its steps. It must be true, or throw, once the id has ended. Not for -H.
void await_state(Invocation& invocation, const Id& id, const std::function<bool()>& done);

/// Returns once no job is running.
void await_idle(Invocation& invocation);

} // namespace corral::cli
