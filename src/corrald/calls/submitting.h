// The calls that make a job or a step, from the bus or from the users' socket.
#pragma once

#include "bus/gate.h"
#include "corrald/node.h"

namespace corral {

/// `client` is the caller's end of the step's socket, if it is to have a client.
using Submitted = std::function<void(const Id& step, Fd client)>;

/// Asks polkit what there is to ask, and then submits it.
void submit_for(Node& node, const bus::Call& call, Submission submission, bool has_client,
                Submitted reply);
/// Without asking.
void submit_allowed(Node& node, const bus::Call& call, Submission submission, bool has_client,
                    Submitted reply);
/// Attempts `then` if the caller may run such a job.
void require_run(Node& node, const bus::Call& call, std::shared_ptr<Submission> asked,
                 std::function<void()> then);

} // namespace corral
