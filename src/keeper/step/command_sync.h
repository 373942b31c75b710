// Makes the records of a sweep's commands survive a power loss, whether or not the daemon is up.
#pragma once

#include "base/paths.h"
#include "job/id.h"
#include "keeper/process/timed_child.h"

namespace corral {

class CommandSync {
public:
    CommandSync(EventLoop& loop, Reaper& reaper, const Paths& paths, const Id& sweep)
        : loop_(loop), reaper_(reaper), paths_(paths), sweep_(sweep) {}

    /// Within a second, in a child process, so that no command waits for the disk.
    void request();
    /// At once. Blocks for the disk.
    void finish();

private:
    void start();
    void sync() const;
    void report(const std::string& failure) const;

    EventLoop& loop_;
    Reaper& reaper_;
    const Paths& paths_;
    Id sweep_;
    Watch due_;
    std::optional<TimedChild> child_;
};

} // namespace corral
