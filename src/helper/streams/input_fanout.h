// Copies one input to many pipes, at the pace of the slowest that is still open.
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"

#include <list>

namespace corral {

class InputFanout {
public:
    InputFanout(EventLoop& loop, int source) : loop_(loop), source_(source) {}

    /// A new pipe's reading end.
    Fd add_reader();
    void start() { await_source(); }

private:
    struct Reader {
        Fd pipe;
        size_t sent = 0;
        Watch room = {};
    };
    void await_source();
    void read_source();
    void feed(std::list<Reader>::iterator reader);

    EventLoop& loop_;
    int source_;
    Watch readable_;
    std::list<Reader> readers_;
    std::string chunk_;
    size_t unfed_ = 0;
};

} // namespace corral
