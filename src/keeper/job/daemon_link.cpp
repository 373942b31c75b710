#include "keeper/job/daemon_link.h"

namespace corral {

DaemonLink::DaemonLink(EventLoop& loop, Fd listener, Handlers handlers)
    : loop_(loop), handlers_(std::move(handlers)), listener_(std::move(listener)),
      listening_(loop.on_io(listener_.get(), EPOLLIN, [this] { accept(); })) {}

void DaemonLink::accept() {
    Fd socket = accept_from(listener_.get());
    if (!socket)
        return;
    // One at a time, so that the next daemon's snapshot holds all that the last one said.
    listening_.set_events(0);
    channel_.emplace(loop_, std::move(socket), handlers_.received, [this] {
        channel_.reset();
        listening_.set_events(EPOLLIN);
        handlers_.gone();
    });
    handlers_.connected();
}

} // namespace corral
