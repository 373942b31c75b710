// Finds out whether a caller may give a command, target by target, and has the core carry it out.
#pragma once

#include "bus/gate.h"
#include "corrald/node.h"

namespace corral {

using ControlReply = std::function<void(const std::vector<Refused>&)>;

/// `options` are those of the verb. What concerns the whole call is thrown, or fails `call`.
void control(Node& node, const bus::Call& call, Verb verb, std::vector<Target> targets,
             const Value& options, ControlReply reply);

} // namespace corral
