// What a transfer must know of the job that it is for.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

namespace corral {

struct BroadcastJob {
    uid_t owner;
    std::string keeper_unit;
    std::string slice;   ///< An array's keeper outlasts it.
    std::string scratch; ///< The user's own, and emptied when the job ends.
    bool is_ending = false;
};

/// Throws NotFound.
using FindBroadcastJob = std::function<BroadcastJob(const std::string& job_id)>;

} // namespace corral
