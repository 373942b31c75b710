#include "base/socket.h"

#include "base/error.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <memory>

namespace corral {
namespace {

constexpr int socket_type = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK;

Fd make_socket() {
    return Fd(check(socket(AF_UNIX, socket_type, 0), "cannot make a socket"));
}

struct Address {
    explicit Address(const std::string& path) {
        if (path.size() >= sizeof local.sun_path)
            fail_invalid("{} is too long for a socket's path", path);
        path.copy(local.sun_path, path.size());
    }
    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&local); }

    sockaddr_un local{AF_UNIX, {}};
};

struct Envelope {
    Envelope(char* data, size_t size) : content{data, size} {
        header.msg_iov = &content;
        header.msg_iovlen = 1;
        header.msg_control = control;
        header.msg_controllen = sizeof control;
    }

    iovec content;
    msghdr header{};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int) * Packet::most_fds)] = {};
};

void wait_for(int socket, short events) {
    pollfd wanted{socket, events, 0};
    poll(&wanted, 1, -1);
}

} // namespace

std::pair<Fd, Fd> make_socket_pair() {
    int ends[2];
    check(socketpair(AF_UNIX, socket_type, 0, ends), "cannot make a socket pair");
    return {Fd(ends[0]), Fd(ends[1])};
}

Fd listen_at(const std::string& path) {
    Fd listener = make_socket();
    unlink(path.c_str());
    check(bind(listener.get(), Address(path).get(), sizeof(sockaddr_un)), "cannot bind {}", path);
    check(listen(listener.get(), SOMAXCONN), "cannot listen on {}", path);
    return listener;
}

Fd connect_to(const std::string& path) {
    Fd connection = make_socket();
    if (connect(connection.get(), Address(path).get(), sizeof(sockaddr_un)) < 0)
        connection.reset();
    return connection;
}

Fd accept_from(int listener) {
    return Fd(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

Delivery send_packet(int socket, std::string_view data, const std::vector<int>& fds) {
    if (fds.size() > Packet::most_fds)
        fail_invalid("too many descriptors for one packet");
    Envelope envelope(const_cast<char*>(data.data()), data.size());
    const size_t fd_bytes = sizeof(int) * fds.size();
    envelope.header.msg_controllen = fds.empty() ? 0 : CMSG_SPACE(fd_bytes);
    if (cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(fd_bytes);
        std::memcpy(CMSG_DATA(rights), fds.data(), fd_bytes);
    }
    if (sendmsg(socket, &envelope.header, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0)
        return Delivery::Done;
    return errno == EAGAIN ? Delivery::WouldBlock : Delivery::Closed;
}

Delivery receive_packet(int socket, size_t limit, Packet& packet) {
    // Left uninitialised, so that only the pages a packet fills are ever touched.
    const auto buffer = std::make_unique_for_overwrite<char[]>(limit);
    Envelope envelope(buffer.get(), limit);
    // The kernel can report a peer's closing ahead of what it had sent, once in each of two ways:
    // as the end, if it sent and closed during this call; as a reset, if it left packets unread.
    ssize_t size = 0;
    for (int attempt = 0; attempt < 3; ++attempt) {
        envelope.header.msg_controllen = sizeof envelope.control;
        size = recvmsg(socket, &envelope.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
        if (size < 0 ? errno != ECONNRESET : size > 0 || envelope.header.msg_controllen > 0)
            break;
    }
    if (size < 0)
        return errno == EAGAIN ? Delivery::WouldBlock : Delivery::Closed;

    packet = {{buffer.get(), static_cast<size_t>(size)}, {}};
    const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
        for (size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
            int fd = -1;
            std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
            packet.fds.emplace_back(fd);
        }
    }
    const bool truncated = (envelope.header.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) != 0;
    return size == 0 || truncated ? Delivery::Closed : Delivery::Done;
}

bool await_send(int socket, std::string_view data, const std::vector<int>& fds) {
    for (;; wait_for(socket, POLLOUT))
        if (const Delivery sent = send_packet(socket, data, fds); sent != Delivery::WouldBlock)
            return sent == Delivery::Done;
}

std::optional<Packet> await_packet(int socket, size_t limit) {
    for (Packet packet;; wait_for(socket, POLLIN)) {
        const Delivery received = receive_packet(socket, limit, packet);
        if (received == Delivery::Done)
            return packet;
        if (received == Delivery::Closed)
            return std::nullopt;
    }
}

} // namespace corral
