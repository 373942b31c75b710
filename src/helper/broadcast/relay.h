// What runs on each host of a broadcast: passes the stream on, and the outcomes back.
#pragma once

#include "helper/broadcast/link.h"

namespace corral::broadcast {

/// Starts this node's receiver for an opening. Throws if that is refused.
using StartReceiver = std::function<Peer(const Opening&)>;

/// Returns once every host from here down has an outcome or is lost. Throws if the parent is.
void relay(int from_parent, int to_parent, const StartReceiver& start_receiver);

} // namespace corral::broadcast
