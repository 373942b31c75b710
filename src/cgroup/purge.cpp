#include "cgroup/purge.h"

namespace corral {

Purge::Purge(EventLoop& loop, const Cgroup& cgroup, EventLoop::Callback emptied)
    : cgroup_(cgroup), emptied_(std::move(emptied)),
      population_(std::in_place, loop, cgroup, "cgroup.events", [this] { look(); }),
      repetition_(loop.every(1s, [this] { look(); })) {
    cgroup_.kill();
}

void Purge::look() {
    if (cgroup_.populated())
        return cgroup_.kill();
    population_.reset();
    repetition_.reset();
    std::exchange(emptied_, {})(); // Which may destroy this object.
}

} // namespace corral
