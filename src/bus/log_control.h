// org.freedesktop.LogControl1, which "systemctl service-log-level" speaks.
#pragma once

#include "bus/connection.h"

namespace corral::bus {

/// sd-bus lets only root, and the daemon's own user, set a property of it.
Subscription offer_log_control(sd_bus* bus);

} // namespace corral::bus
