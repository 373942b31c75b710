#include "cli/run/keyboard_relay.h"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>

namespace corral::cli {

bool in_foreground(int fd) {
    const pid_t group = tcgetpgrp(fd);
    return isatty(fd) && (group < 0 || group == getpgrp());
}

KeyboardRelay::KeyboardRelay(EventLoop& loop, int terminal) : loop_(loop), terminal_(terminal) {
    set_nonblocking(pipe_.write.get());
}

void KeyboardRelay::start() {
    watch_.reset();
    next_look_.reset();
    // Edge-triggered: in the background, keys are left for the shell, and must not wake us again.
    if (pipe_.write)
        watch_ = unsent_.empty() ? loop_.on_io(terminal_, EPOLLIN | EPOLLET, [this] { pump(); })
                                 : loop_.on_io(pipe_.write.get(), EPOLLOUT, [this] { pump(); });
}

/// In "corral run ... | less", it is the pager that has made the terminal raw, to read single keys.
bool KeyboardRelay::keys_are_ours() const {
    termios settings{};
    const bool is_raw = tcgetattr(terminal_, &settings) == 0 && (settings.c_lflag & ICANON) == 0;
    return in_foreground(terminal_) && !(is_raw && !isatty(STDOUT_FILENO));
}

void KeyboardRelay::pump() {
    bool open = true;
    if (unsent_.empty()) {
        // Before the poll, or the shell could take the keys in between, and the read would block.
        const bool are_ours = keys_are_ours();
        pollfd keys{terminal_, POLLIN, 0};
        if (poll(&keys, 1, 0) <= 0)
            return;
        if (!are_ours) {
            // They will be, if they were typed just ahead of "fg".
            next_look_ = loop_.after(foreground_look, [this] { pump(); });
            return;
        }
        unsent_.resize(4096);
        const ssize_t count = read(terminal_, unsent_.data(), unsent_.size());
        unsent_.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
        open = count > 0;
    }
    const ssize_t sent = write(pipe_.write.get(), unsent_.data(), unsent_.size());
    unsent_.erase(0, static_cast<size_t>(std::max<ssize_t>(sent, 0)));
    if (!open || (sent < 0 && errno != EAGAIN)) {
        watch_.reset();
        pipe_.write.reset();
    }
    start();
}

} // namespace corral::cli
