#include "corrald/sockets/listener.h"

#include "base/error.h"

#include <sys/stat.h>

namespace corral {

Listener::Listener(EventLoop& loop, Rules rules)
    : loop_(loop), rules_(std::move(rules)), listener_(listen_at(rules_.path)),
      listening_(loop.on_io(listener_.get(), EPOLLIN, [this] { accept(); })) {
    check(chmod(rules_.path.c_str(), rules_.mode), "cannot open {} to its callers", rules_.path);
}

void Listener::accept() {
    Fd socket = accept_from(listener_.get());
    ucred who{};
    socklen_t size = sizeof who;
    if (!socket || getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &who, &size) < 0)
        return;
    const auto known = callers_.find(who.uid);
    if (!rules_.admits(who.uid, known == callers_.end() ? 0 : known->second.size()))
        return;
    std::list<Caller>& silent = callers_[who.uid];
    const auto caller = silent.insert(silent.end(), {std::move(socket)});
    caller->watch = loop_.on_io(caller->socket.get(), EPOLLIN, [=, this] { read(who, caller); });
}

void Listener::read(const ucred& who, std::list<Caller>::iterator caller) {
    Packet packet;
    const Delivery delivery = receive_packet(caller->socket.get(), rules_.largest_packet, packet);
    if (delivery == Delivery::WouldBlock)
        return;
    caller->watch.reset();
    Fd socket = std::move(caller->socket);
    callers_.at(who.uid).erase(caller);
    if (delivery == Delivery::Done)
        rules_.heard(who, std::move(packet), std::move(socket));
}

} // namespace corral
