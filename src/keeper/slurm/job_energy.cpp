#include "keeper/slurm/job_energy.h"

#include "protocol/slurm.h"

namespace corral {
namespace {

energy::Opening opening_in_parts(const Record& job, std::string slice) {
    energy::Opening opening{job.id.text(), job.uid, std::move(slice), {}};
    opening.slurm_job_id = job.slurm_job_id;
    opening.label = job.label();
    opening.parts.emplace();
    return opening;
}

} // namespace

SlurmJobEnergy::SlurmJobEnergy(EventLoop& loop, const Paths& paths, const Record& job,
                               std::string slice)
    : loop_(loop), paths_(paths), wanted_(opening_in_parts(job, std::move(slice))),
      account_(paths, wanted_) {}

void SlurmJobEnergy::follow(const Status& job, bool whole_node, std::optional<double> held) {
    wanted_.label = job.record.label();
    wanted_.whole_node = whole_node;
    wanted_.held = whole_node ? std::nullopt : held;
    wanted_.gpus.clear();
    for (const Gpu& gpu : job.grant.value().gpus)
        wanted_.gpus.push_back(gpu.pci_address);
    account_.amend(wanted_);
}

void SlurmJobEnergy::add_step(const Record& step, energy::Opening opening, Fd slurm) {
    wanted_.parts->push_back(opening.cgroup);
    account_.amend(wanted_);
    Step& added = steps_[step.id];
    added.opening = std::move(opening);
    added.is_extern = step.slurm_step_id == "extern";
    has_extern_ = has_extern_ || added.is_extern;
    const auto answer = [this, &added, id = step.id](const Message& message) {
        if (!message.as<slurm::AskEnergy>())
            return;
        const energy::Interim figures = figures_for_slurm(id);
        added.booked = figures.joules.value_or(0);
        added.slurm->send(slurm::EnergySoFar{figures});
    };
    if (slurm)
        added.slurm.emplace(loop_, std::move(slurm), answer, [] {});
}

void SlurmJobEnergy::end_step(const Record& step) {
    const auto found = steps_.find(step.id);
    if (found == steps_.end())
        return;
    std::erase(*wanted_.parts, found->second.opening.cgroup);
    wanted_.ended_cpu += step.usage.cpu().value_or(0us);
    account_.amend(wanted_);
    booked_for_ended_ += found->second.booked;
    steps_.erase(found);
}

/// Slurm takes the extern step's figure for the job's. Without one it adds up the steps, so the
/// oldest also carries what the job is charged beyond them: idle GPUs, or the rest of a whole node.
energy::Interim SlurmJobEnergy::figures_for_slurm(const Id& id) const {
    const Step& step = steps_.at(id);
    if (step.is_extern)
        return energy::read_interim(paths_, account_.opening());
    const energy::Interim own = energy::read_interim(paths_, step.opening);
    if (has_extern_ || id != steps_.begin()->first || !own.joules)
        return own;
    const energy::Interim job = energy::read_interim(paths_, account_.opening());
    double joules = job.joules.value_or(0) - booked_for_ended_;
    double watts = job.watts.value_or(0);
    for (auto other = std::next(steps_.begin()); other != steps_.end(); ++other) {
        const energy::Interim theirs = energy::read_interim(paths_, other->second.opening);
        joules -= theirs.joules.value_or(0);
        watts -= theirs.watts.value_or(0);
    }
    return {std::max(joules, *own.joules), std::max(watts, own.watts.value_or(0))};
}

} // namespace corral
