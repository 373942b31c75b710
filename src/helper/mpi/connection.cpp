#include "helper/mpi/connection.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace corral::pmi {
namespace {

constexpr size_t most_unsent = 256 << 20;

} // namespace

Connection::Connection(EventLoop& loop, Fd socket, std::function<void(std::string_view)> received,
                       EventLoop::Callback closed)
    : socket_(std::move(socket)), received_(std::move(received)), closed_(std::move(closed)),
      watch_(loop.on_io(socket_.get(), EPOLLIN, [this] { on_ready(); })) {}

void Connection::send(std::string_view bytes) {
    const bool was_waiting = !unsent_.empty();
    unsent_.append(bytes);
    if (unsent_.size() > most_unsent)
        hang_up();
    else if (!was_waiting)
        flush();
}

void Connection::hang_up() {
    unsent_.clear();
    shutdown(socket_.get(), SHUT_RDWR);
}

void Connection::flush() {
    const ssize_t count =
        ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0)
        unsent_.erase(0, static_cast<size_t>(count));
    else if (errno != EAGAIN)
        hang_up();
    watch_.set_events(unsent_.empty() ? EPOLLIN : EPOLLIN | EPOLLOUT);
}

void Connection::on_ready() {
    if (!unsent_.empty())
        flush();
    std::array<char, 64 << 10> buffer;
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count > 0) {
        received_({buffer.data(), static_cast<size_t>(count)});
    } else if (count == 0 || errno != EAGAIN) {
        const auto closed = closed_;
        closed();
    }
}

} // namespace corral::pmi
