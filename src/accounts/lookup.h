// Asks NSS about users. It can hang, so each caller has a process or a thread for it.
#pragma once

#include "protocol/accounts.h"

namespace corral {

/// Throws if there is no such user, or the directory cannot be reached.
Identity look_up_identity(uid_t uid);
message::Account look_up_account(const message::AskAccount& question);

} // namespace corral
