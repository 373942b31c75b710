// Tells the core how much memory the jobs without a limit really have, and those that are near a
// limit which grows.
#pragma once

#include "corrald/core.h"
#include "corrald/machine.h"

namespace corral {

class MemoryWatch {
public:
    MemoryWatch(EventLoop& loop, Core& core, const Machine& machine)
        : loop_(loop), core_(core), machine_(machine) {}

    /// After each pass. It looks only while there are jobs.
    void follow_jobs();

private:
    void look();

    EventLoop& loop_;
    Core& core_;
    const Machine& machine_;
    Id looked_at_last_;
    Watch timer_;
};

} // namespace corral
