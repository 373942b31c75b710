// A step's pseudo-terminal, and the viewer that is attached to it, if any.
//
// To a viewer go packets of output. From it come packets of 'D' and keys, or 'W' and a winsize.
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"
#include "job/request.h"

namespace corral {

inline constexpr size_t largest_terminal_packet = 16 << 10;

class Terminal {
public:
    /// All output is also written to `log`, unless that is -1. A `detached` terminal runs on
    /// without a viewer; any other waits for its viewer to keep up.
    Terminal(EventLoop& loop, const Streams& options, int log, bool detached,
             std::function<void(const std::string&)> failed);

    int task_side() const { return task_side_.get(); }
    /// Takes the place of any other viewer, and is first shown the recent output.
    void attach(Fd viewer);
    /// Shows the viewer a line of corral's own.
    void show_remark(const std::string& text);
    /// No task is left: passes on the rest of the output, ends the log with the remarks, and then
    /// calls back.
    void finish(std::vector<std::string> remarks, EventLoop::Callback done);

private:
    void read_output();
    void write_log(std::string_view output);
    void show(std::string_view output);
    void serve_viewer();
    void drop_viewer();
    /// Moves what can be moved, and then watches for whatever is needed next.
    void pump();

    EventLoop& loop_;
    int log_;
    bool detached_;
    std::function<void(const std::string&)> failed_;
    Fd master_;
    Fd task_side_; ///< Held open, so that a task that closes and reopens it ends nothing.
    Watch master_watch_;
    Fd viewer_;
    Watch viewer_watch_;
    std::string scrollback_;
    size_t unseen_ = 0; ///< At the end of the scrollback.
    std::string keys_;
    std::vector<std::string> remarks_;
    EventLoop::Callback done_;
    bool output_ended_ = false;
    Watch last_call_;
};

} // namespace corral
