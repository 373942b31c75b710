#include "systemd/lifecycle.h"

#include "base/error.h"
#include "base/text.h"

#include <systemd/sd-daemon.h>
#include <systemd/sd-event.h>

#include <csignal>

namespace corral::systemd {

Lifecycle::Lifecycle(EventLoop& loop, EventLoop::Callback reload) : loop_(loop) {
    loop.survive_errors();
    check_sd(sd_event_set_watchdog(loop.raw(), 1), "cannot feed the watchdog");
    for (const int signal : {SIGTERM, SIGINT}) {
        signals_.push_back(loop.on_signal(signal, [&loop] {
            sd_notify(0, "STOPPING=1");
            loop.stop();
        }));
    }
    signals_.push_back(loop.on_signal(SIGHUP, std::move(reload)));
}

void Lifecycle::ready() {
    sd_notifyf(0, "READY=1\nSTATUS=%s", printable(status_).c_str());
}

void Lifecycle::set_status(std::string status) {
    if (status == status_)
        return;
    status_ = std::move(status);
    if (status_timer_)
        return;
    status_timer_ = loop_.after(200ms, [this] {
        status_timer_.reset();
        sd_notifyf(0, "STATUS=%s", printable(status_).c_str());
    });
}

} // namespace corral::systemd
