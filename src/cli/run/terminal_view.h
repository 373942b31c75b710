// Shows a step's terminal on ours, which is raw meanwhile and restored afterwards. In the
// background it only shows the output.
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"

#include <sys/ioctl.h>
#include <termios.h>

#include <optional>

namespace corral::cli {

std::optional<winsize> window_size();

class TerminalView {
public:
    /// `closed` is called when the step's side closes, or with `detachable`, on Ctrl-] thrice.
    TerminalView(EventLoop& loop, Fd socket, bool detachable, EventLoop::Callback closed);
    TerminalView(const TerminalView&) = delete;
    TerminalView& operator=(const TerminalView&) = delete;
    ~TerminalView() { restore(); }

    /// Shows all that has arrived.
    void drain();
    bool detached() const { return escapes_ >= 3; }
    /// For when this process stops and goes on.
    void restore();
    void make_raw();

private:
    Watch watch_keys();
    void read_keys();
    void send(std::string packet);
    void send_size();
    void flush();

    EventLoop& loop_;
    Fd socket_;
    bool detachable_;
    EventLoop::Callback closed_;
    std::optional<termios> saved_;
    std::vector<std::string> unsent_;
    int escapes_ = 0;
    bool keys_ended_ = false;
    Watch socket_watch_;
    Watch keys_watch_;
    Watch resize_;
};

} // namespace corral::cli
