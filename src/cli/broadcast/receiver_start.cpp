#include "cli/broadcast/receiver_start.h"

#include "helper/broadcast/stage.h"
#include "helper/broadcast/transfer.h"

namespace corral::broadcast {
namespace {

Peer start_child(const Placement& placement) {
    const Fd assignment = make_memory_file(to_cbor(to_value(Assignment{.placement = placement})));
    Peer peer = Peer::spawn({"/proc/self/exe", "--as-receiver"}, assignment.get(),
                            Process::Terminal::Detached);
    peer.aftermath = {nullptr, [placement](void*) { sweep(placement, [] {}); }};
    return peer;
}

} // namespace

Peer start_receiver(cli::Invocation& invocation, const Opening& opening) {
    Placement placement{opening.destination, opening.options};
    if (opening.route.direct)
        return start_child(placement);

    // A job may have a /tmp of its own. A unit would not see it, and would fill the wrong one.
    struct stat folder {};
    if (placement.destination.starts_with('/') &&
        stat(split_path(placement.destination).first.c_str(), &folder) == 0)
        placement.options.folder_identity = identity_of(folder);

    invocation.mode = opening.route.session ? Mode::Session : Mode::System;
    auto request =
        invocation.bus().method({node_service, node_path, "org.corral.Node1.Broadcast"}, "Receive");
    request.append_bytes(placement.destination).append_options(to_value(placement.options));
    bus::Message reply = invocation.call(request);
    invocation.disconnect(); // A transfer is long, and needs no bus.
    reply.read();
    return {.socket = reply.read_fd()};
}

} // namespace corral::broadcast
