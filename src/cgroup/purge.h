// Kills all that is in a cgroup, and waits until it is empty.
#pragma once

#include "cgroup/cgroup.h"

namespace corral {

/// The kill is repeated: before Linux 6.14, a child that is being forked can escape it.
class Purge {
public:
    /// Calls back once, from the loop. The cgroup must outlive this object.
    Purge(EventLoop& loop, const Cgroup& cgroup, EventLoop::Callback emptied);

private:
    void look();

    const Cgroup& cgroup_;
    EventLoop::Callback emptied_;
    std::optional<CgroupWatch> population_;
    Watch repetition_;
};

} // namespace corral
