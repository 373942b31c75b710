#include "base/channel.h"

#include "base/journal.h"

#include <poll.h>
#include <sys/socket.h>

namespace corral {
namespace {

constexpr std::string_view see_last_fd = "@";
constexpr size_t largest_message = 64 << 20;

Delivery send_sealed(int socket, const Packet& packet) {
    return send_packet(socket, packet.data, numbers_of(packet.fds));
}

} // namespace

void Message::report_unreadable(const Error& error) const {
    log(Priority::Warning, "ignoring a \"{}\" message of version {}: {}", type, version,
        error.what());
}

Packet seal(Message message) {
    Value envelope;
    envelope.set("version", message.version).set("type", message.type);
    Packet packet{to_cbor(envelope.set("body", std::move(message.body))), std::move(message.fds)};
    if (packet.data.size() > largest_message_packet) {
        packet.fds.push_back(make_memory_file(packet.data));
        packet.data = see_last_fd;
    }
    return packet;
}

Message unseal(Packet packet) {
    if (packet.data == see_last_fd && !packet.fds.empty()) {
        packet.data = read_all(packet.fds.back().get(), largest_message);
        packet.fds.pop_back();
    }
    Value envelope = parse_cbor(packet.data);
    return {envelope["type"].string(), envelope.take("body"), std::move(packet.fds),
            from_value<int>(envelope["version"])};
}

void send_or_drop(int socket, Message message) {
    send_sealed(socket, seal(std::move(message)));
}

Channel::Channel(EventLoop& loop, Fd socket, std::function<void(Message)> received,
                 std::function<void()> closed)
    : socket_(std::move(socket)), received_(std::move(received)), closed_(std::move(closed)),
      watch_(loop.on_io(socket_.get(), EPOLLIN, [this] { on_ready(); })) {}

void Channel::send(Message message) {
    if (!watch_)
        return;
    outbox_.push_back(seal(std::move(message)));
    send_queued();
}

void Channel::expect_no_more() const {
    shutdown(socket_.get(), SHUT_RD);
}

void Channel::send_queued() {
    for (; !outbox_.empty(); outbox_.pop_front()) {
        if (send_sealed(socket_.get(), outbox_.front()) == Delivery::WouldBlock)
            break;
    }
    watch_.set_events(outbox_.empty() ? EPOLLIN : EPOLLIN | EPOLLOUT);
}

void Channel::flush(Usec patience) {
    const Usec deadline = monotonic_now() + patience;
    while (!outbox_.empty() && monotonic_now() < deadline) {
        pollfd room{socket_.get(), POLLOUT, 0};
        poll(&room, 1, static_cast<int>(std::max(deadline - monotonic_now(), 0us) / 1ms) + 1);
        send_queued();
    }
}

void Channel::await_hang_up(Usec patience) const {
    pollfd closed{socket_.get(), POLLRDHUP, 0};
    poll(&closed, 1, static_cast<int>(patience / 1ms));
}

void Channel::on_ready() {
    send_queued();
    Packet packet;
    const Delivery delivery = receive_packet(socket_.get(), largest_message_packet, packet);
    // The callbacks run from copies, because they may destroy this channel.
    if (delivery == Delivery::Done) {
        const auto received = received_;
        received(unseal(std::move(packet)));
    } else if (delivery == Delivery::Closed) {
        watch_.reset();
        outbox_.clear();
        const auto closed = closed_;
        closed();
    }
}

} // namespace corral
