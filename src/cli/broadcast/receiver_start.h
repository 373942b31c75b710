// Gets a sender or relay the socket to a receiver on its own node.
#pragma once

#include "cli/invocation.h"
#include "helper/broadcast/relay.h"

namespace corral::broadcast {

/// Through corrald, or as a child if the route is direct.
Peer start_receiver(cli::Invocation& invocation, const Opening& opening);

} // namespace corral::broadcast
