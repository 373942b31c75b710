// The two ways in which a step reaches the daemon without the bus.
#pragma once

#include "base/paths.h"
#include "corrald/sockets/listener.h"

namespace corral {

class Node;

/// For the Slurm plugin. Unlike a call on the bus, a step that has connected waits for no answer.
/// So one that the daemon gets to late, even after the step has ended, still reaches a keeper with
/// all that it had to say.
Listener::Rules socket_for_slurm(Node& node, const Paths& paths);

/// For users' steps in their own running jobs (see protocol/step_call.h).
Listener::Rules socket_for_users(Node& node, const Paths& paths);

} // namespace corral
