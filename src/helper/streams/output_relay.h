// Reads the tasks' output pipes into line sinks.
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"
#include "helper/streams/output.h"

#include <list>

namespace corral {

class OutputRelay {
public:
    /// `failed` hears of output that could not be written, unless its reader merely left.
    OutputRelay(EventLoop& loop, std::function<void(const std::string&)> failed)
        : loop_(loop), failed_(std::move(failed)) {}

    /// A new pipe's writing end. `name` is the destination, for messages.
    Fd add_writer(LineSink& sink, int rank, std::string name);
    bool empty() const { return sources_.empty(); }
    /// Passes on what the pipes hold now, without waiting for whoever else may have them open.
    void drain();

private:
    struct Source {
        Fd pipe;
        LineBuffer lines;
        std::string name;
        Watch watch = {};
    };
    void pump(std::list<Source>::iterator source, bool last_call);

    EventLoop& loop_;
    std::function<void(const std::string&)> failed_;
    std::list<Source> sources_;
    std::string buffer_ = std::string(256 << 10, '\0');
};

} // namespace corral
