#include "corrald/slurm_node.h"

#include "base/host.h"
#include "base/text.h"
#include "gpus/inventory.h"

#include <algorithm>

namespace corral {

void SlurmNode::on_gpus(const std::vector<Gpu>& withheld) {
    std::set<std::string> lost;
    for (const Gpu& gpu : withheld) {
        if (!gpu.failed || gpu.withheld == excluded_by_setting || !outbox_.is_served())
            continue;
        lost.insert(gpu.name);
        if (!lost_gpus_.contains(gpu.name))
            report_loss(gpu);
    }
    lost_gpus_ = std::move(lost);
}

void SlurmNode::report_loss(const Gpu& gpu) {
    const std::string why = gpu.withheld.value_or("");
    std::vector<std::string> holders;
    for (const auto& [id, job] : running_.all()) {
        const Status& status = job->status();
        if (!job->known() || !status.is_slurms() || !status.grant ||
            std::ranges::count(status.grant->gpus, gpu.pci_address, &Gpu::pci_address) == 0)
            continue;
        holders.push_back(status.record.label());
        outbox_.post(SlurmRequest::about(
            status.record, SlurmDeed::Tell,
            format("this job's GPU {} on {} has failed: {}", gpu.name, host_name(), why)));
    }
    if (!services_.config.slurm.drain_node)
        return;
    const std::string reason = format("GPU {} has failed{}: {}", gpu.name,
                                      holders.empty() ? "" : " under " + join(holders, ", "), why);
    outbox_.post({.deed = SlurmDeed::Drain, .text = reason});
    if (!drain_.state())
        drain_.set(Drain{.reason = reason, .since = wall_now()}, services_.config,
                   [](const std::exception_ptr&) {}); // The next daemon finds the GPU again.
}

void SlurmNode::on_step(const slurm::Registration& step) {
    // Slurm gives a drained node no job, so someone may have resumed it there.
    if (drain_.state() && services_.config.slurm.drain_node)
        outbox_.post({.deed = SlurmDeed::Review});
    try {
        if (!slurmd_)
            slurmd_ = SlurmdFacts::load(services_.paths);
        if (slurmd_ && slurmd_->node == step.node && slurmd_->slurm_conf == step.slurm_conf)
            return;
        slurmd_ = {step.node, step.slurm_conf, slurmd_ ? slurmd_->first_step : wall_now()};
        slurmd_->store(services_.paths);
    } catch (const Error& error) {
        log(Priority::Warning, "cannot note the name of Slurm's node: {}", error.what());
    }
}

} // namespace corral
