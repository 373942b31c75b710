#include "protocol/socket_call.h"

#include "base/socket.h"

#include <poll.h>

namespace corral {
namespace {

bool await_answer(const Fd& daemon, Packet& packet) {
    pollfd answered{daemon.get(), POLLIN, 0};
    for (;;) {
        if (poll(&answered, 1, 120'000) == 0)
            fail(ErrorKind::Unavailable, ErrorCode::Unreachable,
                 "corrald does not answer (run \"corral doctor\")");
        const Delivery delivery = receive_packet(daemon.get(), largest_socket_packet, packet);
        if (delivery != Delivery::WouldBlock)
            return delivery == Delivery::Done;
    }
}

} // namespace

bool call_over_socket(const Paths& paths, const char* method,
                      const std::vector<std::string>& command, const Value& options,
                      const std::function<void(std::string_view, Fd)>& each) {
    const std::string call = to_msgpack(
        Value().set("method", method).set("command", to_value(command)).set("options", options));
    const Fd daemon = call.size() <= largest_socket_call ? connect_to(paths.users_socket()) : Fd();
    if (!daemon || send_packet(daemon.get(), call) != Delivery::Done)
        return false;
    std::string part;
    for (Packet packet; await_answer(daemon, packet);) {
        const auto kind = static_cast<SocketPacket>(packet.data[0]);
        part.append(packet.data, 1);
        if (kind == SocketPacket::Piece)
            continue;
        if (kind == SocketPacket::Refusal) {
            const auto refusal = from_value<SocketRefusal>(parse_msgpack(part));
            throw Error(refusal.kind, refusal.code, refusal.message);
        }
        each(part, packet.fds.empty() ? Fd() : std::move(packet.fds[0]));
        if (kind == SocketPacket::LastPart)
            return true;
        part.clear();
    }
    return false;
}

} // namespace corral
