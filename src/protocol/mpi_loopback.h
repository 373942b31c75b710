// TCP on 127.0.0.1, which is the only way that a PMIx client can connect. Nothing here blocks long.
#pragma once

#include "base/fd.h"

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace corral::pmi {

/// On a port that the kernel picks.
Fd listen_on_loopback();
uint16_t port_of(int socket);
Fd connect_on_loopback(uint16_t port);
/// Empty if nobody is waiting.
Fd accept_on_loopback(int listener);

/// Who made the other end, as the kernel knows it. Nothing if that end has been closed.
std::optional<uid_t> peer_owner(int socket);

} // namespace corral::pmi
