// What the daemon itself tells Slurm: that a GPU is lost, and that the node has jobs again.
#pragma once

#include "corrald/drain_switch.h"
#include "corrald/keepers/running_jobs.h"
#include "spool/slurm_outbox.h"
#include "spool/slurmd.h"

#include <set>

namespace corral {

class SlurmNode {
public:
    SlurmNode(const NodeServices& services, DrainSwitch& drain, const RunningJobs& running)
        : services_(services), drain_(drain), running_(running), outbox_(services.paths) {}

    /// A lost GPU drains the node once, so an administrator can resume it without that GPU.
    void on_gpus(const std::vector<Gpu>& withheld);
    void on_step(const slurm::Registration& step);

private:
    void report_loss(const Gpu& gpu);

    const NodeServices& services_;
    DrainSwitch& drain_;
    const RunningJobs& running_;
    SlurmOutbox outbox_;
    std::optional<SlurmdFacts> slurmd_;
    std::set<std::string> lost_gpus_;
};

} // namespace corral
