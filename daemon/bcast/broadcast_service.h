// corrald's Broadcast interface and Transfer objects. Each transfer's receiver is a transient
// unit that runs as the user, so no data and no path is ever opened here.
#pragma once

#include "bus/gate.h"
#include "corrald/transfers/broadcast_job.h"
#include "systemd/manager.h"

namespace corral {

class BroadcastService {
public:
    /// Takes up the transfers that an earlier daemon left running.
    BroadcastService(bus::Service& service, bus::Gate& gate, systemd::Manager& systemd, Mode mode,
                     FindBroadcastJob find_job);
    ~BroadcastService();

private:
    class Object;
    std::unique_ptr<Object> object_;
};

} // namespace corral
