// A stream socket on an event loop, which never blocks.
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"

namespace corral::pmi {

class Connection {
public:
    /// `closed` may destroy the connection; `received` may not.
    Connection(EventLoop& loop, Fd socket, std::function<void(std::string_view)> received,
               EventLoop::Callback closed);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    /// Queues what the socket cannot take yet. A peer that never reads is hung up on.
    void send(std::string_view bytes);
    /// `closed` follows, from the loop.
    void hang_up();

private:
    void flush();
    void on_ready();

    Fd socket_;
    std::function<void(std::string_view)> received_;
    EventLoop::Callback closed_;
    std::string unsent_;
    Watch watch_;
};

} // namespace corral::pmi
