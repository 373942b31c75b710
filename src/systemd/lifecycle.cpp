#include "systemd/lifecycle.h"

#include "base/text.h"

#include <systemd/sd-daemon.h>

#include <csignal>

namespace corral::systemd {

Lifecycle::Lifecycle(EventLoop& loop, EventLoop::Callback reload) : loop_(loop) {
    loop.survive_errors();
    if (uint64_t patience = 0; sd_watchdog_enabled(0, &patience) > 0)
        watchdog_ = loop.every(Usec(patience) / 2, [] { sd_notify(0, "WATCHDOG=1"); });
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
