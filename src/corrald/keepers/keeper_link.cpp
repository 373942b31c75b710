#include "corrald/keepers/keeper_link.h"

#include "base/journal.h"

namespace corral {

KeeperLink::KeeperLink(EventLoop& loop, Fd socket, std::function<void(const Message&)> received,
                       EventLoop::Callback closed)
    : channel_(
          loop, std::move(socket),
          [this, pass_on = std::move(received)](const Message& message) {
              version_ = message.version;
              send_held();
              pass_on(message);
          },
          std::move(closed)) {}

void KeeperLink::send_setup(const message::Setup& setup, Fd client) {
    post({Message::of(setup, std::move(client)), {}, setup.needs_version()});
}

void KeeperLink::send_command(const message::Command& command, Fd attachment) {
    post({message::write_command(command, std::move(attachment)), command, 1});
}

void KeeperLink::post(Outgoing outgoing) {
    held_.push_back(std::move(outgoing));
    send_held();
}

void KeeperLink::send_held() {
    for (; !held_.empty(); held_.pop_front()) {
        auto& [message, command, needs_version] = held_.front();
        if (!version_ && (command || needs_version > 1))
            return;
        if (needs_version > version_.value_or(1)) {
            log(Priority::Error,
                "corral-keeper is older than corrald, and cannot run a queued job");
            held_.clear();
            return channel_.expect_no_more();
        }
        channel_.send(command ? message::write_command(*command, message.take_fd(), *version_)
                              : std::move(message));
    }
}

} // namespace corral
