// How much memory a piece of work needs, going by its earlier runs or by the present one.
#pragma once

#include "job/record.h"

namespace corral {

/// Whether the one's needs say something about the other's.
bool is_same_work(const Record& one, const Record& other);

/// What the next run should have. A run that failed or was cancelled does not tell.
std::optional<Bytes> memory_for_next(const Record& run);

/// Where a limit that grows starts, given the latest runs of that name, the newest first.
std::optional<Bytes> first_memory_limit(const Record& job, const std::vector<Record>& earlier);

/// A limit that grows does so from here on, before the job has to wait for it.
inline bool is_near_limit(Bytes in_use, Bytes limit) {
    return in_use.count() > limit.count() / 8 * 7;
}

/// To a size that reads well: of four binary digits, or else of 16 MiB.
Bytes round_memory_up(Bytes size);

} // namespace corral
