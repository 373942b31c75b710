// Hands out job ids that are never used twice, through restarts and reboots alike.
//
// The next id is written without a sync, and trusted only within the same boot. A ceiling well
// ahead of it is synced now and then; after a power loss, ids go on from there.
#pragma once

#include "base/fd.h"
#include "job/id.h"

#include <functional>

namespace corral {

class IdCounter {
public:
    /// `sync` makes a file durable without blocking the caller.
    IdCounter(std::string path, int64_t highest_seen, std::function<void(Fd)> sync);
    /// Lowers the ceiling, so that an orderly reboot leaves no gap.
    ~IdCounter();

    Id peek() const { return Id(next_); }
    /// Throws if the file cannot be written.
    Id take();
    /// For a job that runs whether or not it has an id. If the file cannot be written, only that
    /// job's keeper or record tells the next daemon that the id is spent.
    Id take_regardless();

private:
    Fd store() const;

    std::string path_;
    std::function<void(Fd)> sync_;
    int64_t next_;
    int64_t ceiling_ = 0;
};

} // namespace corral
