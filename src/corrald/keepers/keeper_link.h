// The daemon's channel to a job keeper, which may be of an older or a newer release.
#pragma once

#include "protocol/messages.h"

namespace corral {

/// A keeper's greeting gives its version. Until then, a message whose words depend on the version
/// is held back, and so are all that follow it.
class KeeperLink {
public:
    /// Either callback may destroy the link.
    KeeperLink(EventLoop& loop, Fd socket, std::function<void(const Message&)> received,
               EventLoop::Callback closed);

    /// For a message that is the same in every version.
    template <class Body>
    void send(const Body& content, Fd attachment = {}) {
        post({Message::of(content, std::move(attachment)), {}, 1});
    }
    /// A keeper that is too old for the job is not given it, and counts as closed.
    void send_setup(const message::Setup& setup, Fd client);
    void send_command(const message::Command& command, Fd attachment = {});

    /// Messages that the keeper has not made room for.
    size_t backlog() const { return held_.size() + channel_.backlog(); }

private:
    struct Outgoing {
        Message message;
        std::optional<message::Command> command;
        int needs_version;
    };
    void post(Outgoing outgoing);
    void send_held();

    std::optional<int> version_;
    std::deque<Outgoing> held_;
    Channel channel_;
};

} // namespace corral
