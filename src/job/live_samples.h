// The samples of a step that still runs. Its keeper keeps them in an extended attribute of the
// step's cgroup, so that the daemon reads them without asking, and they go when the cgroup does.
#pragma once

#include "cgroup/cgroup.h"
#include "job/record.h"

namespace corral {

/// A failure is ignored, since the record gets them anyway.
void write_live_samples(const Cgroup& tasks, const Samples& samples);
std::optional<Samples> read_live_samples(const Cgroup& tasks);

} // namespace corral
