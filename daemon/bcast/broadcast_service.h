// corrald's Broadcast interface and Transfer objects. Each transfer's receiver is a transient
// unit that runs as the user, so no data and no path is ever opened here.
#pragma once

#include "bus/gate.h"
#include "systemd/manager.h"

namespace corral {

struct BroadcastJob {
    uid_t owner;
    std::string keeper_unit; ///< Lives exactly as long as the job.
    std::string scratch;     ///< The user's own, and emptied when the job ends.
};

class BroadcastService {
public:
    /// Throws NotFound.
    using FindJob = std::function<BroadcastJob(const std::string& job_id)>;

    /// Takes up the transfers that an earlier daemon left running.
    BroadcastService(bus::Service& service, bus::Gate& gate, systemd::Manager& systemd, Mode mode,
                     FindJob find_job);
    ~BroadcastService();

private:
    class Object;
    std::unique_ptr<Object> object_;
};

} // namespace corral
