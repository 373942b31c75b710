// The socket at which the Slurm plugin registers its steps.
#pragma once

#include "base/paths.h"
#include "corrald/sockets/listener.h"

namespace corral {

class Node;

/// Unlike a call on the bus, a step that has connected waits for no answer. So one that the daemon
/// gets to late, even after the step has ended, still reaches a keeper with all that it had to say.
Listener::Rules socket_for_slurm(Node& node, const Paths& paths);

} // namespace corral
