// The end of a stream on one node: checks it, builds the copy, and publishes it or nothing.
#pragma once

#include "helper/broadcast/message.h"

namespace corral::broadcast {

struct ReceiverHooks {
    /// Called about once a heartbeat.
    std::function<void(const Progress&)> progressed = [](const Progress&) {};
    /// Called when the copy is whole, just before it replaces anything.
    std::function<void()> committing = [] {};
};

struct Reception {
    Report outcome;
    Progress progress;
};

/// Reads a stream from the socket and answers on it. Returns once nothing hidden is left.
Reception receive(int socket, const Placement& placement, const ReceiverHooks& hooks = {});

/// Never waits long, and ignores a peer that has gone.
void send_report(int socket, const Report& report);

} // namespace corral::broadcast
