// The files in /dev/shm that MPICH leaves if it is killed while its ranks attach to one.
#pragma once

#include <ctime>

namespace corral::pmi {

/// MPICH cannot be told where to put them, but holds each open until it has unlinked it. So this
/// removes those of this user, made since then, that no process has open or mapped.
void remove_abandoned_mpich_segments(std::time_t since);

} // namespace corral::pmi
