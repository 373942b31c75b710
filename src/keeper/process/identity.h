// Becomes a user.
#pragma once

#include "protocol/messages.h"

namespace corral {

/// Gives up root for good, and with it the keeper's exemption from the OOM killer.
/// Without root (in session mode) the process is that user already.
void become(const Identity& identity, gid_t group, int oom_score = 0);

} // namespace corral
