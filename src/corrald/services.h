// What all parts of the daemon share.
#pragma once

#include "accounting/history_writer.h"
#include "job/config.h"
#include "systemd/manager.h"

namespace corral {

struct NodeServices {
    EventLoop& loop;
    Mode mode;
    const Paths& paths;
    const NodeConfig& config;
    systemd::Manager& systemd;
    HistoryWriter& history;
    FaultLog& faults;
};

} // namespace corral
