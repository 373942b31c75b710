// Reads the tasks' output pipes, and passes what they hold to one destination.
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"
#include "helper/streams/followers.h"
#include "helper/streams/line_merger.h"

#include <map>

namespace corral {

class OutputRelay {
public:
    struct Handlers {
        /// Output could not be written, and not merely because its reader left.
        std::function<void(int error_number)> failed;
        /// The last of its pipes has been closed.
        EventLoop::Callback idle;
    };

    /// `followers` may be null.
    OutputRelay(EventLoop& loop, std::unique_ptr<Sink> sink, Followers* followers,
                Handlers handlers);

    /// Reads from then on what a task writes at the other end.
    void add_writer(Fd pipe, int rank, bool is_error);
    bool idle() const { return sources_.empty(); }
    /// Passes on what the pipes hold now, without waiting for whoever else may have them open.
    void drain();
    void remark(const std::string& text);
    /// After drain(): adds these lines of corral's own, and sees that everything has arrived.
    void finish(const std::vector<std::string>& remarks);

private:
    struct Source {
        Fd pipe;
        int rank = 0;
        bool is_error = false;
        Watch watch = {};
        bool widened = false;
    };

    void on_readable(size_t writer);
    /// Gives how many bytes it passed on.
    size_t pump(size_t writer);
    void widen(Source& source);
    void after_change();
    /// Does the work unless the destination has failed, and notes if it fails now.
    void attempt(const std::function<void()>& work);

    EventLoop& loop_;
    std::unique_ptr<Sink> sink_;
    Followers* followers_;
    Handlers handlers_;
    LineMerger lines_{*sink_};
    std::map<size_t, Source> sources_; ///< By their numbers in `lines_`.
    std::vector<size_t> held_back_;
    int wide_pipes_ = 0;
    bool failed_ = false;
    Watch ticker_;
};

} // namespace corral
