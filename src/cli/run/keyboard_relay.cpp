#include "cli/run/keyboard_relay.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

namespace corral::cli {

bool in_foreground() {
    const pid_t group = tcgetpgrp(STDIN_FILENO);
    return isatty(STDIN_FILENO) && (group < 0 || group == getpgrp());
}

KeyboardRelay::KeyboardRelay(EventLoop& loop) : loop_(loop) {
    set_nonblocking(pipe_.write.get());
}

void KeyboardRelay::start() {
    watch_.reset();
    // Edge-triggered: in the background, keys are left for the shell, and must not wake us again.
    if (pipe_.write)
        watch_ = unsent_.empty() ? loop_.on_io(STDIN_FILENO, EPOLLIN | EPOLLET, [this] { pump(); })
                                 : loop_.on_io(pipe_.write.get(), EPOLLOUT, [this] { pump(); });
}

void KeyboardRelay::pump() {
    bool open = true;
    if (unsent_.empty()) {
        pollfd keys{STDIN_FILENO, POLLIN, 0};
        if (!in_foreground() || poll(&keys, 1, 0) <= 0)
            return;
        unsent_.resize(4096);
        const ssize_t count = read(STDIN_FILENO, unsent_.data(), unsent_.size());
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
