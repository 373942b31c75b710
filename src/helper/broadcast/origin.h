// The sending end of a broadcast: feeds the relay tree, and serves again those who lost a relay.
#pragma once

#include "helper/broadcast/packer.h"
#include "helper/broadcast/relay.h"

namespace corral::broadcast {

struct Plan {
    /// Without hosts below, the copy goes to this node. The source fills in the offer's rest.
    Opening opening;
    Packing packing;
    StartReceiver start_receiver = {};
    /// Called ten times a second, with the number of hosts that are still being served.
    std::function<void(const Progress&, size_t hosts)> progressed = {};
};

struct Summary {
    /// Whether the host now has the content. So has a named host whose destination is the source,
    /// which lets one script serve an allocation of any size.
    bool served(const std::string& host) const {
        const ReportType type = outcomes.at(host).type;
        return type == ReportType::Copied || (type == ReportType::IsSource && !host.empty());
    }

    /// By host. This node is "".
    std::map<std::string, Report> outcomes;
    Progress progress;
    /// The length of the stream, or of all streams if it had to be sent again.
    Bytes sent;
    /// Hosts that lost their relay and were given another.
    Hosts reparented;
};

/// Throws if the source cannot be read, or this node's receiver cannot be started.
Summary send(const Source& source, Plan plan);

} // namespace corral::broadcast
