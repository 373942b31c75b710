// The step keeper's end of its helper, which runs as the user and so is not trusted.
#pragma once

#include "keeper/process/reaper.h"
#include "keeper/process/spawn.h"
#include "keeper/step/packet_watch.h"
#include "protocol/helper.h"
#include "protocol/stream_plan.h"

namespace corral {

class HelperLink {
public:
    struct Handlers {
        /// The next rank may start, with these descriptors and extra variables.
        std::function<void(const std::vector<int>&, std::vector<std::string>)> rank_ready;
        std::function<void(Cause)> failed;
    };

    /// `stdio` becomes the helper's own stdin, stdout and stderr.
    HelperLink(EventLoop& loop, Spawner& spawner, Reaper& reaper, const Cgroup& cgroup,
               const Identity& identity, const Context& context, const StreamPlan& plan,
               const std::vector<int>& stdio, Handlers handlers);

    /// Gives the step's terminal to whoever holds the other end.
    void attach(Fd viewer) const;
    void remark(const Remark& remark) const;
    /// No task is left: the helper passes on the output that it still has, and exits.
    void finish();
    bool running() const { return running_; }

private:
    void on_packet(Packet packet);
    void on_exit(const Exit& exit);

    Spawner& spawner_;
    Handlers handlers_;
    std::optional<PacketWatch> socket_;
    int ranks_due_;
    bool running_ = true;
};

} // namespace corral
