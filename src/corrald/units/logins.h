// ConfineLogins=: keeps user.slice on the reserved CPUs, within the reserved memory, and off the
// GPUs.
#pragma once

#include "base/journal.h"
#include "corrald/machine.h"
#include "systemd/manager.h"

namespace corral {

class Logins {
public:
    Logins(const Paths& paths, const Machine& machine, systemd::Manager& systemd, FaultLog& faults)
        : paths_(paths), machine_(machine), systemd_(systemd), faults_(faults) {}

    /// Does nothing if neither the setting nor the hardware has changed.
    void confine(const NodeConfig& config, bool hardware_changed);

private:
    bool take_over(const char* marker, bool wanted) const;
    void hold_memory(const NodeConfig& config);

    const Paths& paths_;
    const Machine& machine_;
    systemd::Manager& systemd_;
    FaultLog& faults_;
    std::optional<CpuSet> confined_to_;
    /// 0 for no limit.
    std::optional<Bytes> held_to_;
};

} // namespace corral
