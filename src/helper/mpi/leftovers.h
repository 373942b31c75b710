// The shared memory that ranks leave if they are killed while they set it up, and that their
// libraries cannot be told to put in the step's folder.
#pragma once

#include "protocol/mpi.h"

#include <sys/types.h>

#include <ctime>
#include <map>
#include <mutex>

namespace corral::pmi {

class Leftovers {
public:
    /// Learns which processes a rank has, from its joining to its finalizing. Any thread may call.
    void note(const Word& word);
    /// For when no task is left.
    void remove();

private:
    void remove_mpich_files() const;
    void remove_system_v_segments();

    const std::time_t start_ = std::time(nullptr);
    std::mutex mutex_;
    std::map<int, std::vector<pid_t>> unfinished_ranks_;
};

} // namespace corral::pmi
