// Writes a frozen job's memory to swap, and says how much the job then really has.
#pragma once

#include "base/bytes.h"
#include "keeper/process/timed_child.h"

#include <map>

namespace corral {

class Parking {
public:
    /// Lets the job in that slice swap, whatever its limits say.
    Parking(EventLoop& loop, Reaper& reaper, std::string slice);

    /// What the job keeps from others. Page cache is free to all, and so is no part of it.
    std::optional<Bytes> resident() const;
    /// The job's steps must have been told to freeze. It gives up once the goal is out of reach in
    /// that time. `done` gets nothing if the job's memory is not known, or could still grow.
    void park(Bytes goal, Usec within, std::function<void(std::optional<Bytes>)> done);
    void abandon() { child_.reset(); }
    /// Its pages come back as it touches them.
    void restore_limits() const;

private:
    void push_out(Bytes goal, Usec within) const;

    EventLoop& loop_;
    Reaper& reaper_;
    std::string slice_;
    /// Each cgroup's memory.swap.max, where it had one.
    std::map<std::string, int64_t> swap_limits_;
    std::unique_ptr<TimedChild> child_;
};

} // namespace corral
