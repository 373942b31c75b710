// Reads bounded packets from a peer that is not trusted: a client, or a step's helper.
#pragma once

#include "base/event_loop.h"
#include "base/socket.h"

namespace corral {

class PacketWatch {
public:
    /// A packet above the limit counts as the peer's closing.
    PacketWatch(EventLoop& loop, Fd socket, size_t limit, std::function<void(Packet)> received,
                EventLoop::Callback closed)
        : socket_(std::move(socket)), limit_(limit), received_(std::move(received)),
          closed_(std::move(closed)),
          watch_(loop.on_io(socket_.get(), EPOLLIN, [this] { read_one(); })) {}
    PacketWatch(const PacketWatch&) = delete;
    PacketWatch& operator=(const PacketWatch&) = delete;

    int socket() const { return socket_.get(); }

    /// False if there was nothing to read.
    bool read_one() {
        Packet packet;
        const Delivery delivery =
            watch_ ? receive_packet(socket(), limit_, packet) : Delivery::WouldBlock;
        if (delivery == Delivery::Done) {
            received_(std::move(packet));
        } else if (delivery == Delivery::Closed) {
            watch_.reset();
            closed_();
        }
        return delivery == Delivery::Done;
    }

private:
    Fd socket_;
    size_t limit_;
    std::function<void(Packet)> received_;
    EventLoop::Callback closed_;
    Watch watch_;
};

} // namespace corral
