#include "corrald/sockets/socket_answer.h"

#include "base/socket.h"

namespace corral {

void SocketAnswer::send(std::string part, EventLoop::Callback next) {
    next_ = std::move(next);
    begin(SocketPacket::Part, std::move(part));
}

void SocketAnswer::finish(std::string part, Fd attachment) {
    attachment_ = std::move(attachment);
    begin(SocketPacket::LastPart, std::move(part));
}

void SocketAnswer::refuse(const Error& error) {
    begin(SocketPacket::Refusal,
          to_msgpack(to_value(SocketRefusal{error.kind(), error.code(), error.what()})));
}

void SocketAnswer::begin(SocketPacket kind, std::string part) {
    kind_ = kind;
    part_ = std::move(part);
    sent_ = 0;
    write();
}

void SocketAnswer::write() {
    const auto self = shared_from_this();
    room_.reset();
    Delivery delivery = Delivery::Done;
    for (bool is_end = false; !is_end && delivery == Delivery::Done;) {
        const auto piece = std::string_view(part_).substr(sent_, largest_socket_packet - 1);
        is_end = sent_ + piece.size() == part_.size();
        std::string packet(1, static_cast<char>(is_end ? kind_ : SocketPacket::Piece));
        delivery = send_packet(socket_.get(), packet.append(piece),
                               is_end && attachment_ ? std::vector{attachment_.get()}
                                                     : std::vector<int>());
        sent_ += delivery == Delivery::Done ? piece.size() : 0;
    }
    if (delivery == Delivery::WouldBlock) {
        room_ = loop_.on_io(socket_.get(), EPOLLOUT, [self] { self->write(); });
        return;
    }
    // A copy that stayed here would hide the client's end from its keeper.
    attachment_.reset();
    if (const auto next = std::exchange(next_, {}); next && delivery == Delivery::Done)
        next();
}

} // namespace corral
