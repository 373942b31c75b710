#include "protocol/mpi_loopback.h"

#include "base/error.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace corral::pmi {
namespace {

Fd make_socket(int flags) {
    Fd fd(check(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | flags, 0),
                "cannot make a socket for MPI"));
    // Accepted sockets inherit it.
    const int on = 1;
    setsockopt(fd.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return fd;
}

sockaddr_in loopback_address(uint16_t port) {
    return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

std::optional<sockaddr_in> address_by(decltype(getsockname) query, int socket) {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    if (query(socket, reinterpret_cast<sockaddr*>(&address), &size) < 0)
        return std::nullopt;
    return address;
}

} // namespace

Fd listen_on_loopback() {
    Fd fd = make_socket(SOCK_NONBLOCK);
    const sockaddr_in address = loopback_address(0);
    constexpr const char* problem = "cannot listen on 127.0.0.1 for MPI (--mpi=none does without)";
    check(bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), problem);
    check(listen(fd.get(), SOMAXCONN), problem);
    return fd;
}

uint16_t port_of(int socket) {
    return ntohs(address_by(getsockname, socket).value_or(sockaddr_in{}).sin_port);
}

Fd connect_on_loopback(uint16_t port) {
    Fd fd = make_socket(0);
    const sockaddr_in address = loopback_address(port);
    check(connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "cannot connect to 127.0.0.1:{}", port);
    return fd;
}

Fd accept_on_loopback(int listener) {
    const int fd = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
    if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED))
        return {};
    return Fd(check(fd, "cannot accept a rank's connection"));
}

std::optional<uid_t> peer_owner(int socket) {
    const auto own = address_by(getsockname, socket);
    const auto peer = address_by(getpeername, socket);
    if (!own || !peer)
        return std::nullopt;
    struct {
        nlmsghdr header;
        inet_diag_req_v2 body;
    } request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0},
              {AF_INET,
               IPPROTO_TCP,
               0,
               0,
               ~0U,
               {peer->sin_port,
                own->sin_port,
                {peer->sin_addr.s_addr},
                {own->sin_addr.s_addr},
                0,
                {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        nlmsghdr header;
        inet_diag_msg body;
    } reply{};
    constexpr const char* problem = "cannot ask the kernel whose connection this is";
    const Fd kernel(
        check(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG), problem));
    check(send(kernel.get(), &request, sizeof request, 0), problem);
    check(recv(kernel.get(), &reply, sizeof reply, 0), problem);
    // A closed socket has no inode and reads as root's; with no match, a listener may answer.
    if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || reply.body.idiag_inode == 0 ||
        reply.body.idiag_state == TCP_LISTEN)
        return std::nullopt;
    return reply.body.idiag_uid;
}

} // namespace corral::pmi
