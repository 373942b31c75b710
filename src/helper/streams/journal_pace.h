// Keeps a step's entries within journald's rate limit, beyond which it drops them without a word.
#pragma once

#include "base/duration.h"

#include <cstdint>

namespace corral {

/// So many entries of one unit in so long. A zero in either means that there is no limit.
struct JournalLimit {
    int64_t burst = 10'000;
    Usec interval = 30s;

    /// From journald.conf and its drop-ins below `root`.
    static JournalLimit read(const std::string& root = "");
};

/// Allows half of the limit at once, and the other half spread over the interval.
class JournalPace {
public:
    explicit JournalPace(const JournalLimit& limit);

    /// Whether so many entries can go now and leave some allowance for what follows.
    bool has_plenty(int64_t entries, Usec now) const;
    /// Counts one entry, and gives how long to wait before sending it.
    Usec spend(Usec now);

private:
    Usec cost_{};      ///< Of one entry.
    Usec allowance_{}; ///< How far the spending may run ahead of the clock.
    Usec spent_until_{};
};

} // namespace corral
