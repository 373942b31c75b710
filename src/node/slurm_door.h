// The socket at which the Slurm plugin registers steps.
//
// Unlike a call on the bus, a step that has connected waits for no answer. So one that the daemon
// gets to late, even after the step has ended, still reaches a keeper with all that it had to say.
#pragma once

#include "base/channel.h"
#include "node/submission.h"

#include <list>

namespace corral {

class SlurmDoor {
public:
    /// Gets a step, and the socket for its keeper. It may throw to refuse them.
    using Registered = std::function<void(Submission, Fd)>;

    SlurmDoor(EventLoop& loop, const Paths& paths, Registered registered);

private:
    struct Caller {
        Fd socket;
        Watch watch = {};
    };

    void accept();
    void read(std::list<Caller>::iterator caller);

    EventLoop& loop_;
    Registered registered_;
    Fd listener_;
    Watch listening_;
    std::list<Caller> callers_;
};

} // namespace corral
