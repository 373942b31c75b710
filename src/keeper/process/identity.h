// Looks users up, and becomes one.
#pragma once

#include "protocol/messages.h"

namespace corral {

/// Asks NSS, which can hang: call it in a TimedChild.
Identity look_up_identity(uid_t uid);

/// Gives up root for good, and with it the keeper's exemption from the OOM killer.
/// Without root (in session mode) the process is that user already.
void become(const Identity& identity, gid_t group);

} // namespace corral
