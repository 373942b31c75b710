#include "cli/run/terminal_view.h"

#include "base/socket.h"
#include "cli/run/keyboard_relay.h"
#include "helper/streams/terminal.h"

#include <unistd.h>

#include <csignal>

namespace corral::cli {
namespace {

/// To read the terminal or change its settings would then stop this process. Under timeout(1), no
/// shell would ever bring it to the foreground.
bool is_in_background() {
    return isatty(STDIN_FILENO) && !in_foreground(STDIN_FILENO);
}

} // namespace

std::optional<winsize> window_size() {
    winsize size{};
    for (const int fd : {STDIN_FILENO, STDOUT_FILENO})
        if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
            return size;
    return std::nullopt;
}

TerminalView::TerminalView(EventLoop& loop, Fd socket, bool detachable, EventLoop::Callback closed)
    : loop_(loop), socket_(std::move(socket)), detachable_(detachable), closed_(std::move(closed)),
      socket_watch_(loop.on_io(socket_.get(), EPOLLIN,
                               [this] {
                                   flush();
                                   drain();
                               })),
      resize_(loop.on_signal(SIGWINCH, [this] { send_size(); })) {
    make_raw();
}

void TerminalView::make_raw() {
    if (termios settings{};
        !saved_ && !is_in_background() && tcgetattr(STDIN_FILENO, &settings) == 0) {
        saved_ = settings;
        cfmakeraw(&settings);
        tcsetattr(STDIN_FILENO, TCSADRAIN, &settings);
    }
    keys_watch_.reset();
    send_size();
    flush();
}

void TerminalView::restore() {
    if (const auto settings = std::exchange(saved_, std::nullopt); settings && !is_in_background())
        tcsetattr(STDIN_FILENO, TCSADRAIN, &*settings);
}

void TerminalView::drain() {
    Packet packet;
    Delivery state = Delivery::Done;
    // Bounded, so that a flood of output cannot shut out Ctrl-C. The socket holds less than this.
    for (int budget = 512; socket_watch_ && budget > 0 && state == Delivery::Done; --budget)
        if ((state = receive_packet(socket_.get(), largest_terminal_packet, packet)) ==
            Delivery::Done)
            write_all(STDOUT_FILENO, packet.data);
    if (state == Delivery::Closed) {
        socket_watch_.reset();
        keys_watch_.reset();
        closed_();
    }
}

void TerminalView::read_keys() {
    constexpr char escape_key = 0x1d;
    if (is_in_background())
        return make_raw();
    char keys[4096];
    const ssize_t count = read(STDIN_FILENO, keys, sizeof keys);
    if (count < 0 && errno == EAGAIN)
        return;
    keys_ended_ = count <= 0;
    // The end of a pipe is typed as Ctrl-D; a lost connection must not log a kept shell out.
    if (keys_ended_)
        return detachable_ ? flush() : send("D\x04");
    const std::string_view typed(keys, static_cast<size_t>(count));
    for (const char key : typed)
        escapes_ = detachable_ && (key == escape_key || detached()) ? escapes_ + 1 : 0;
    if (detached())
        return closed_();
    send("D" + std::string(typed));
}

void TerminalView::send_size() {
    if (const auto size = window_size())
        send("W" + std::string(reinterpret_cast<const char*>(&*size), sizeof *size));
}

void TerminalView::send(std::string packet) {
    unsent_.push_back(std::move(packet));
    flush();
}

void TerminalView::flush() {
    if (!socket_watch_)
        return;
    while (!unsent_.empty() && send_packet(socket_.get(), unsent_.front()) != Delivery::WouldBlock)
        unsent_.erase(unsent_.begin());
    socket_watch_.set_events(unsent_.empty() ? EPOLLIN : EPOLLIN | EPOLLOUT);
    if (!unsent_.empty() || keys_ended_)
        keys_watch_.reset();
    else if (!keys_watch_)
        keys_watch_ = watch_keys();
}

Watch TerminalView::watch_keys() {
    if (!is_in_background())
        return loop_.on_readable(STDIN_FILENO, [this] { read_keys(); });
    return loop_.every(foreground_look, [this] {
        if (!is_in_background())
            make_raw();
    });
}

} // namespace corral::cli
