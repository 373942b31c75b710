#include "corrald/sockets/waiting_clients.h"

#include "protocol/client.h"
#include "protocol/messages.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace corral {

WaitingClients::WaitingClients(EventLoop& loop, const std::string& folder, Handlers handlers)
    : loop_(loop), folder_(Directory::create(folder, 0700)), handlers_(std::move(handlers)) {}

void WaitingClients::add(const Id& job, uid_t uid, Fd socket) {
    if (mkfifoat(folder_.fd(), job.text().c_str(), 0600) < 0 && errno != EEXIST)
        check(-1, "cannot make {}", folder_.path_of(job.text()));
    send_or_drop(socket.get(), Message::of(message::Queued{}, folder_.open(job.text(), O_RDWR)));
    // With an offset, each peek goes on to the next packet.
    const int offset = 0;
    check(setsockopt(socket.get(), SOL_SOCKET, SO_PEEK_OFF, &offset, sizeof offset),
          "cannot set up a client's socket");
    clients_.erase(job);
    Watch watch =
        loop_.on_io(socket.get(), EPOLLIN | EPOLLRDHUP | EPOLLET, [this, job] { peek(job); });
    clients_.emplace(job, Client{uid, std::move(socket), {}, std::move(watch)});
}

void WaitingClients::peek(Id job) {
    while (is_connected(job)) {
        char bytes[ClientWord::size + 1];
        iovec content{bytes, sizeof bytes};
        msghdr header{};
        header.msg_iov = &content;
        header.msg_iovlen = 1;
        const ssize_t size =
            recvmsg(clients_.at(job).socket.get(), &header, MSG_PEEK | MSG_DONTWAIT);
        // A client that closes with messages unread shows as a reset, ahead of its last words.
        if (size < 0 && errno == ECONNRESET)
            continue;
        if (size < 0 && errno == EAGAIN)
            return;
        ClientWord word{};
        try {
            word = ClientWord::decode({bytes, static_cast<size_t>(std::max<ssize_t>(size, 0))}, 0);
        } catch (const Error&) {
            clients_.erase(job);
            return handlers_.left(job, std::nullopt);
        }
        const bool has_descriptors = (header.msg_flags & MSG_CTRUNC) != 0;
        if (word.verb == ClientWord::Verb::Begin && !has_descriptors)
            handlers_.detached(job);
        else if (word.verb != ClientWord::Verb::Begin && word.number != SIGSTOP &&
                 word.number != SIGCONT)
            handlers_.left(job, word.number);
    }
}

void WaitingClients::await(const Id& job, uid_t uid) {
    if (clients_.contains(job))
        return;
    Fd fifo(openat(folder_.fd(), job.text().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    // Without a writer it reads as ended.
    if (char byte = 0; !fifo || read(fifo.get(), &byte, 1) == 0)
        return handlers_.left(job, std::nullopt);
    Watch watch = loop_.on_io(fifo.get(), EPOLLHUP, [this, job] {
        clients_.erase(job);
        handlers_.left(job, std::nullopt);
    });
    clients_.emplace(job, Client{uid, {}, std::move(fifo), std::move(watch)});
}

bool WaitingClients::is_connected(const Id& job) const {
    const auto found = clients_.find(job);
    return found != clients_.end() && found->second.socket;
}

bool WaitingClients::all_connected() const {
    return std::ranges::all_of(
        clients_, [](const auto& each) { return static_cast<bool>(each.second.socket); });
}

void WaitingClients::tell(const Id& job, Message message) const {
    if (is_connected(job))
        send_or_drop(clients_.at(job).socket.get(), std::move(message));
}

Fd WaitingClients::take(const Id& job) {
    const auto client = clients_.extract(job);
    if (!client)
        return {};
    client.mapped().watch.reset();
    return std::move(client.mapped().socket);
}

void WaitingClients::forget(const Id& job) {
    clients_.erase(job);
    unlinkat(folder_.fd(), job.text().c_str(), 0);
}

void WaitingClients::keep_only(const std::function<bool(const Id&)>& wanted) {
    for (const std::string& name : folder_.list())
        if (const auto job = Id::try_parse(name); job && !wanted(*job))
            forget(*job);
}

size_t WaitingClients::count(uid_t uid) const {
    return static_cast<size_t>(std::ranges::count_if(
        clients_, [uid](const auto& each) { return each.second.uid == uid; }));
}

} // namespace corral
