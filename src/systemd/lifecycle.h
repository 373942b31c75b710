// A Type=notify daemon's duties to systemd: readiness, status, watchdog, stop and reload.
#pragma once

#include "base/event_loop.h"

#include <string>
#include <vector>

namespace corral::systemd {

class Lifecycle {
public:
    /// SIGTERM and SIGINT stop the loop; SIGHUP calls `reload`. The loop itself feeds the
    /// watchdog, so a daemon whose loop is stuck gets restarted.
    Lifecycle(EventLoop& loop, EventLoop::Callback reload);

    void ready();
    /// The line that "systemctl status" shows. Changes in quick succession are sent as one.
    void set_status(std::string status);

private:
    EventLoop& loop_;
    std::vector<Watch> signals_;
    std::string status_;
    Watch status_timer_;
    Watch watchdog_;
};

} // namespace corral::systemd
