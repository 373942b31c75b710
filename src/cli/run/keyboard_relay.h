// Copies a terminal's input into a pipe. Tasks in another session could read the terminal itself,
// but would go on stealing its keys after Ctrl-Z or "bg".
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"

namespace corral::cli {

/// "fg" sends no signal to a process that runs, so one in the background has to look, this often.
inline constexpr Usec foreground_look = 250ms;

class KeyboardRelay {
public:
    KeyboardRelay(EventLoop& loop, int terminal);

    Fd take_reader() { return std::move(pipe_.read); }
    /// Starts, or looks again after a move to the foreground.
    void start();

private:
    bool keys_are_ours() const;
    void pump();

    EventLoop& loop_;
    int terminal_;
    Pipe pipe_ = make_pipe();
    std::string unsent_;
    Watch watch_;
    Watch next_look_;
};

/// Whether it is a terminal that this process may read without being stopped.
bool in_foreground(int fd);

} // namespace corral::cli
