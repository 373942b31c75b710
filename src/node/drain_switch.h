// The daemon's side of draining: keeps the file, logs the change and runs DrainHook.
#pragma once

#include "accounting/archivist.h"
#include "job/config.h"
#include "spool/drain.h"
#include "systemd/manager.h"

namespace corral {

class DrainSwitch {
public:
    DrainSwitch(const Paths& paths, Archivist& archivist, systemd::Manager& systemd,
                FaultLog& faults)
        : paths_(paths), archivist_(archivist), systemd_(systemd), faults_(faults) {}

    const std::optional<Drain>& state() const { return state_; }
    /// Picks up a drain that a keeper wrote.
    void refresh(const NodeConfig& config);
    /// Takes effect at once; `stored` is called when it will also survive a reboot.
    void set(std::optional<Drain> drain, const NodeConfig& config, Worker::Completion stored);

private:
    void announce(const NodeConfig& config);

    const Paths& paths_;
    Archivist& archivist_;
    systemd::Manager& systemd_;
    FaultLog& faults_;
    std::optional<Drain> state_;
    int unwritten_ = 0;
};

} // namespace corral
