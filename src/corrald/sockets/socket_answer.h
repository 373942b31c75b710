// The answer to one call on the users' socket (see protocol/socket_call.h). A caller that does not
// read holds one part of it, and nothing else.
#pragma once

#include "base/event_loop.h"
#include "protocol/socket_call.h"

namespace corral {

/// It hangs up once nothing refers to it, and all has been sent.
class SocketAnswer : public std::enable_shared_from_this<SocketAnswer> {
public:
    SocketAnswer(EventLoop& loop, Fd socket) : loop_(loop), socket_(std::move(socket)) {}

    /// `next` comes once the socket has taken the part; never, if the caller has gone.
    void send(std::string part, EventLoop::Callback next);
    void finish(std::string part, Fd attachment = {});
    void refuse(const Error& error);
    /// Keeps that for as long as it lasts itself.
    void hold(std::shared_ptr<void> token) { token_ = std::move(token); }

private:
    void begin(SocketPacket kind, std::string part);
    void write();

    EventLoop& loop_;
    Fd socket_;
    SocketPacket kind_ = SocketPacket::Part;
    std::string part_;
    size_t sent_ = 0;
    Fd attachment_;
    EventLoop::Callback next_;
    Watch room_;
    std::shared_ptr<void> token_;
};

} // namespace corral
