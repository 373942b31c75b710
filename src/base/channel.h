// Typed messages of any size between corral's own processes, without ever blocking.
//
// A message is a struct with fields() and a `type` name. It travels as one packet of CBOR,
// {"version", "type", "body"}; one too large for a packet travels in a sealed memory file.
// Receivers ignore the types and fields that they do not know, and messages that they cannot read.
#pragma once

#include "base/event_loop.h"
#include "base/fields.h"
#include "base/socket.h"

#include <deque>

namespace corral {

/// It only shows in the log: messages gain fields, and never change.
inline constexpr int protocol_version = 2;

struct Message {
    std::string type;
    Value body;
    std::vector<Fd> fds;
    int version = protocol_version;

    template <class Body>
    static Message of(const Body& content, Fd attachment = {}) {
        Message message{Body::type, to_value(content, Nulls::Dropped), {}};
        if (attachment)
            message.fds.push_back(std::move(attachment));
        return message;
    }

    /// The message, if it is of this type. One that cannot be read, as with a later version's value
    /// of an enum, is logged and gives nothing: it must not end a keeper, and with it a job.
    template <class Body>
    std::optional<Body> as() const {
        try {
            if (type == Body::type)
                return from_value<Body>(body);
        } catch (const Error& error) {
            report_unreadable(error);
        }
        return std::nullopt;
    }
    void report_unreadable(const Error& error) const;

    Fd take_fd() { return fds.empty() ? Fd() : std::move(fds.front()); }
};

Packet seal(Message message);
/// Only for packets from a trusted peer.
Message unseal(Packet packet);

/// For a peer that is not trusted to read: one that has no room for it misses the message.
void send_or_drop(int socket, Message message);

inline constexpr size_t largest_message_packet = 32 << 10;

class Channel {
public:
    /// Either callback may destroy the channel. `closed` comes after all that the peer sent.
    Channel(EventLoop& loop, Fd socket, std::function<void(Message)> received,
            std::function<void()> closed);
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;

    /// Queues what the socket cannot take yet. What is sent to a peer that has gone is dropped.
    void send(Message message);
    template <class Body>
    void send(const Body& content, Fd attachment = {}) {
        send(Message::of(content, std::move(attachment)));
    }

    /// For a peer that has died, though another process may hold its end: `closed` will come.
    void expect_no_more() const;

    /// Messages that the peer has not made room for.
    size_t backlog() const { return outbox_.size(); }
    /// For a process about to exit: waits, at most this long, until the queue has been sent.
    void flush(Usec patience);
    /// For the same: waits, at most this long, until the peer has closed its end.
    void await_hang_up(Usec patience) const;

private:
    void send_queued();
    void on_ready();

    Fd socket_;
    std::function<void(Message)> received_;
    std::function<void()> closed_;
    std::deque<Packet> outbox_;
    Watch watch_;
};

} // namespace corral
