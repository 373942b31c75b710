// The energy service's face on the bus.
#pragma once

#include "energy/monitor.h"

namespace corral::energyd {

class Objects {
public:
    /// Takes the service's name on the system bus.
    Objects(EventLoop& loop, energy::Monitor& monitor);
    ~Objects();

    /// Shows the monitor's latest report, and signals what changed.
    void publish();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

} // namespace corral::energyd
