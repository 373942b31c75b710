// The job keeper's end of the daemon, which may go at any time and come back as another process.
#pragma once

#include "base/channel.h"

namespace corral {

class DaemonLink {
public:
    struct Handlers {
        EventLoop::Callback connected;
        std::function<void(Message)> received;
        EventLoop::Callback gone;
    };

    DaemonLink(EventLoop& loop, Fd listener, Handlers handlers);

    /// Takes the daemon that is waiting, if there is one.
    void accept();
    void accept_no_more() { listening_.set_events(0); }
    bool connected() const { return channel_.has_value(); }

    /// With no daemon, it is dropped: the next one learns all from the snapshot.
    template <class Body>
    void send(const Body& content) {
        if (channel_)
            channel_->send(content);
    }

private:
    EventLoop& loop_;
    Handlers handlers_;
    Fd listener_;
    Watch listening_;
    std::optional<Channel> channel_;
};

} // namespace corral
