// Local SEQPACKET sockets, and packets that carry descriptors.
#pragma once

#include "base/fd.h"

#include <optional>
#include <string>
#include <vector>

namespace corral {

std::pair<Fd, Fd> make_socket_pair();

/// Listens at the path, in place of whatever was there. Its directory decides who may connect.
Fd listen_at(const std::string& path);
/// Never blocks. Empty, with errno set, if nobody listens or the backlog is full.
Fd connect_to(const std::string& path);
/// Empty if nobody is waiting.
Fd accept_from(int listener);

struct Packet {
    static constexpr size_t most_fds = 8;

    std::string data; ///< Never empty: that is how a closed socket reads.
    std::vector<Fd> fds;
};

enum class Delivery { Done, WouldBlock, Closed };

/// Never blocks, and never raises SIGPIPE.
Delivery send_packet(int socket, std::string_view data, const std::vector<int>& fds = {});
/// Never blocks. A peer that sends more than `limit` bytes or too many descriptors counts as
/// closed.
Delivery receive_packet(int socket, size_t limit, Packet& packet);

/// Blocking forms, for processes with nothing else to do. They give false or nothing once closed.
bool await_send(int socket, std::string_view data, const std::vector<int>& fds = {});
std::optional<Packet> await_packet(int socket, size_t limit);

} // namespace corral
