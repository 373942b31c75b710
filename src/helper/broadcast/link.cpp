#include "helper/broadcast/link.h"

#include "base/text.h"

#include <sys/socket.h>
#include <unistd.h>

namespace corral::broadcast {
namespace {

constexpr size_t longest_line = 64 << 10;
constexpr size_t kept_errors = 2048;
constexpr size_t quoted_error_lines = 2;
constexpr int socket_buffer = 1 << 20;

} // namespace

std::pair<Fd, Fd> make_stream_pair() {
    int ends[2];
    check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "cannot make a socket pair");
    return {Fd(ends[0]), Fd(ends[1])};
}

Peer Peer::spawn(const std::vector<std::string>& command, int input, Process::Terminal terminal) {
    auto [ours, theirs] = make_stream_pair();
    Pipe errors = make_pipe();
    const Process::Streams streams{input < 0 ? theirs.get() : input, theirs.get(),
                                   errors.write.get()};
    return {.process = std::make_unique<Process>(command, streams, terminal),
            .errors = std::move(errors.read),
            .socket = std::move(ours)};
}

Link::Link(EventLoop& loop, Peer peer, Reporter received, std::function<void()> changed)
    : peer_(std::move(peer)), received_(std::move(received)) {
    set_nonblocking(peer_.socket.get());
    setsockopt(peer_.socket.get(), SOL_SOCKET, SO_SNDBUF, &socket_buffer, sizeof socket_buffer);
    socket_watch_ = loop.on_io(peer_.socket.get(), EPOLLIN, [this, then = std::move(changed)] {
        write();
        read();
        then();
    });
    if (peer_.errors) {
        set_nonblocking(peer_.errors.get());
        errors_watch_ = loop.on_io(peer_.errors.get(), EPOLLIN, [this] { read_errors(); });
    }
    if (peer_.process) {
        // A launcher may leave a process behind that holds the socket open. What it has written
        // can still be read, and then the link ends.
        exit_watch_ = loop.on_io(peer_.process->ended_fd(), EPOLLIN, [this] {
            shutdown(peer_.socket.get(), SHUT_RDWR);
            exit_watch_.reset();
        });
    }
}

void Link::send(std::shared_ptr<const Parcel> parcel) {
    if (!writable_)
        return;
    backlog_ += parcel->head.size() + parcel->body.size();
    queue_.push_back(std::move(parcel));
    socket_watch_.set_events(EPOLLIN | EPOLLOUT);
}

void Link::write() {
    while (!queue_.empty()) {
        const Parcel& parcel = *queue_.front();
        const std::string_view rest =
            sent_of_first_ < parcel.head.size()
                ? std::string_view(parcel.head).substr(sent_of_first_)
                : parcel.body.view().substr(sent_of_first_ - parcel.head.size());
        const ssize_t sent = ::send(peer_.socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno == EAGAIN)
            return;
        if (sent < 0) {
            // The peer has stopped reading, and its reports will say why.
            writable_ = false;
            queue_.clear();
            backlog_ = 0;
            break;
        }
        backlog_ -= static_cast<size_t>(sent);
        sent_of_first_ += static_cast<size_t>(sent);
        if (sent_of_first_ == parcel.head.size() + parcel.body.size()) {
            queue_.pop_front();
            sent_of_first_ = 0;
        }
    }
    socket_watch_.set_events(EPOLLIN);
}

void Link::read() {
    char bytes[16384];
    const ssize_t count = ::read(peer_.socket.get(), bytes, sizeof bytes);
    if (count < 0 && errno == EAGAIN)
        return;
    if (count <= 0) {
        ended_ = explain_end();
        return;
    }
    partial_line_.append(bytes, static_cast<size_t>(count));
    std::vector<std::string> lines = split(partial_line_, '\n');
    partial_line_ = lines.back().size() > longest_line ? "" : lines.back();
    lines.pop_back();
    try {
        for (const std::string& line : lines) {
            if (const auto report = Report::from_line(line)) {
                silence_ = 0us;
                received_(*report);
            }
        }
    } catch (const Error& error) {
        if (error.error_number() != 0)
            throw; // Our own fault in passing it on.
        ended_ = format("its report cannot be read: {}", error.what());
    }
}

void Link::read_errors() {
    char bytes[65536];
    const ssize_t count = ::read(peer_.errors.get(), bytes, sizeof bytes);
    if (count == 0)
        errors_watch_.reset();
    last_errors_.append(bytes, static_cast<size_t>(std::max<ssize_t>(count, 0)));
    last_errors_.erase(0, last_errors_.size() - std::min(last_errors_.size(), kept_errors));
}

std::string Link::explain_end() {
    if (!peer_.process)
        return "the receiver ended without a word (see \"journalctl -u 'corral-transfer-*'\")";
    peer_.process->wait(1s);
    read_errors();
    std::vector<std::string> lines;
    for (const std::string& line : split(last_errors_, '\n'))
        if (!trim(line).empty())
            lines.emplace_back(trim(line));
    if (lines.size() > quoted_error_lines)
        lines.erase(lines.begin(), lines.end() - quoted_error_lines);
    return peer_.process->fate() + (lines.empty() ? "" : ": " + join(lines, "; "));
}

void Link::tick(const Route& route) {
    // Counted in heartbeats, so that time which this process spent stopped is not held against it.
    silence_ += route.heartbeat();
    if (silence_ <= route.timeout || ended_)
        return;
    ended_ = format("stalled: silent for {}", format_duration(route.timeout));
    dismiss();
}

void Link::dismiss() const {
    if (peer_.process)
        peer_.process->terminate();
}

} // namespace corral::broadcast
