// systemd's manager on the bus.
#pragma once

#include "base/text.h"
#include "bus/connection.h"

namespace corral::bus {

inline const Target pid1{"org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                         "org.freedesktop.systemd1.Manager"};

/// Like 252, where systemd says "252.39-1~deb12u1" or "v252-14.el9". It blocks.
inline int version_of_systemd(const Connection& connection) {
    const std::string text = connection.property(pid1, "Version").string();
    return to_integer<int>(text.substr(text.starts_with('v') ? 1 : 0, 3)).value_or(0);
}

} // namespace corral::bus
