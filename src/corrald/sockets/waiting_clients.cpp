#include "corrald/sockets/waiting_clients.h"

#include "corrald/submission.h"
#include "job/events.h"
#include "job/signal_names.h"
#include "protocol/client.h"
#include "protocol/messages.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace corral {

WaitingClients::WaitingClients(const NodeServices& services, Core& core)
    : loop_(services.loop), folder_(Directory::create(services.paths.waiting_clients(), 0700)),
      core_(core) {}

void WaitingClients::resume() {
    for (const std::string& name : folder_.list())
        if (const auto job = Id::try_parse(name); job && !core_.queue().find(*job))
            forget(*job);
    untold_.clear();
    grace_ = loop_.after(5s, [this] {
        grace_.reset();
        core_.raise(jobs::NodeChanged{});
    });
}

void WaitingClients::on(const jobs::News& news) {
    if (news.kind == jobs::News::Kind::Left)
        forget(news.id);
    else if (const Entry* entry =
                 news.kind == jobs::News::Kind::Queued ? core_.queue().find(news.id) : nullptr;
             entry && entry->kind != Entry::Kind::Batch)
        untold_.insert(news.id);
}

void WaitingClients::explain() {
    for (const Id& job : std::exchange(untold_, {})) {
        const Entry* entry = core_.queue().find(job);
        if (!entry || entry->stage() != life::Stage::Waiting)
            continue;
        const std::string reason = "waiting for " + core_.reason_of(*entry).text;
        event::about(describe_waiting(*entry, *entry).record, event::pending,
                     format("{} is {}", job.title(), reason))
            .send();
        tell(job, Message::of(message::Waiting{reason}));
    }
}

void WaitingClients::tell_end(const Record& job) {
    if (!clients_.contains(job.id))
        return;
    message::Ended ended{job, true, true};
    ended.record.id = job.id.step(0);
    tell(job.id, Message::of(ended));
    clients_.erase(job.id);
}

/// It has gone, or with a signal, asks for its job to end.
void WaitingClients::on_left(const Id& job, std::optional<int> signal) {
    Ending ending{{State::Cancelled, "its client went away"}, {}, wall_now()};
    if (signal)
        ending = {{State::Cancelled, "its client got " + signal_name(*signal), {}, {{}, signal}},
                  clients_.at(job).uid,
                  wall_now()};
    core_.raise(jobs::ClientLeft{job, std::move(ending)});
}

void WaitingClients::on_detached(const Id& job) {
    core_.raise(jobs::ClientDetached{
        job, [this, job](const Error* error) {
            if (const Entry* entry = core_.queue().find(job); entry && !error)
                tell(job, Message::of(message::Waiting{
                              "waiting for " + core_.reason_of(*entry).text, true}));
        }});
}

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
            return on_left(job, std::nullopt);
        }
        const bool has_descriptors = (header.msg_flags & MSG_CTRUNC) != 0;
        if (word.verb == ClientWord::Verb::Begin && !has_descriptors)
            on_detached(job);
        else if (word.verb != ClientWord::Verb::Begin && word.number != SIGSTOP &&
                 word.number != SIGCONT)
            on_left(job, word.number);
    }
}

void WaitingClients::await(const Id& job, uid_t uid) {
    if (is_connected(job))
        core_.raise(jobs::ClientBack{job});
    if (clients_.contains(job))
        return;
    Fd fifo(openat(folder_.fd(), job.text().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    // Without a writer it reads as ended.
    if (char byte = 0; !fifo || read(fifo.get(), &byte, 1) == 0)
        return on_left(job, std::nullopt);
    Watch watch = loop_.on_io(fifo.get(), EPOLLHUP, [this, job] {
        clients_.erase(job);
        on_left(job, std::nullopt);
    });
    clients_.emplace(job, Client{uid, {}, std::move(fifo), std::move(watch)});
}

bool WaitingClients::is_connected(const Id& job) const {
    const auto found = clients_.find(job);
    return found != clients_.end() && found->second.socket;
}

bool WaitingClients::are_awaited() const {
    return grace_ && !std::ranges::all_of(clients_, [](const auto& each) {
               return static_cast<bool>(each.second.socket);
           });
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

size_t WaitingClients::count(uid_t uid) const {
    return static_cast<size_t>(std::ranges::count_if(
        clients_, [uid](const auto& each) { return each.second.uid == uid; }));
}

} // namespace corral
