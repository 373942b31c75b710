// The parts that corral-bcast plays. Each gives the program's exit status.
#pragma once

#include "cli/invocation.h"
#include "helper/broadcast/relay.h"

namespace corral::broadcast {

/// "corral bcast".
int run_command(cli::Invocation& invocation);

/// A transfer's unit. Its stdin is an Assignment, and its stdout the stream's socket.
int run_receiver();
/// Follows the receiver in its unit, with the same stdin and stdout.
int run_sweeper();

/// Through corrald, or as a child if the route is direct.
Peer start_receiver(cli::Invocation& invocation, const Opening& opening);

} // namespace corral::broadcast
