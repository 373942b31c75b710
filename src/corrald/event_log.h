// What corral's own processes have logged about a job. Users cannot read the system's journal.
#pragma once

#include "base/value.h"
#include "job/id.h"

#include <sys/types.h>

#include <optional>

namespace corral {

/// The latest thousand entries, oldest first. With `owner`, only if it is that user's. It blocks.
Value read_event_log(const Id& job, std::optional<uid_t> owner);

} // namespace corral
