#include "corrald/keepers/gpu_watch.h"

#include "base/text.h"
#include "corrald/keepers/live_usage.h"
#include "job/events.h"
#include "spool/slurm_outbox.h"

#include <algorithm>

namespace corral {
namespace {

bool has_gpus(const Status& status) {
    return status.grant && !status.grant->gpus.empty();
}

std::string roughly(Usec time) {
    return format_duration(time < 2min ? Usec(std::chrono::floor<std::chrono::seconds>(time))
                                       : Usec(std::chrono::floor<std::chrono::minutes>(time)));
}

} // namespace

void GpuWatch::follow_jobs() {
    if (timer_ || services_.machine.hardware().gpus.empty() ||
        std::ranges::none_of(running_.all(),
                             [](const auto& each) { return has_gpus(each.second->status()); }))
        return;
    looked_ = monotonic_now();
    timer_ = services_.loop.every(gpu_sample_interval, [this] { look(); });
}

std::vector<GpuUse> GpuWatch::use_of(const Status& status) const {
    const Grant& grant = status.grant.value();
    return sample_.use_of(grant.gpus,
                          grant.gpu_memory
                              ? std::optional(status.id().cgroup(services_.machine.cgroup_root()))
                              : std::nullopt);
}

void GpuWatch::describe(const Status& status, LiveFields& live) const {
    // An earlier sample may show the GPU's last holder.
    if (!has_gpus(status) ||
        !(status.progress.stopwatch.started.value_or(Usec::max()) < sample_.time))
        return;
    live.gpu_use = use_of(status);
    live.gpu_percent = mean_percent(live.gpu_use);
    live.gpu_memory = total_memory(live.gpu_use);
    if (const auto watched = jobs_.find(status.id()); watched != jobs_.end())
        live.gpus_idle = watched->second.idleness.time();
}

void GpuWatch::look() {
    const Usec before = std::exchange(looked_, monotonic_now());
    sample_ = GpuSample::read();
    std::erase_if(jobs_, [this](const auto& each) {
        const Job* job = running_.find_job(each.first);
        return !job || job->status().record.restarts != each.second.restarts;
    });
    // What the core does about one job may end another.
    std::vector<std::shared_ptr<Job>> holders;
    for (const auto& [id, job] : running_.all())
        if (job->known() && has_gpus(job->status()))
            holders.push_back(job);
    for (const auto& job : holders)
        watch(*job, std::min(looked_ - before, 2 * gpu_sample_interval));
    if (holders.empty())
        timer_.reset();
}

void GpuWatch::watch(Job& job, Usec since_last_look) {
    const Status& status = job.status();
    Watched& watched =
        jobs_.try_emplace(job.id(), Watched{status.record.restarts, {}, {}}).first->second;
    Idleness& idleness = watched.idleness;
    const UserLimits* known = services_.users.limits_of(status.record.uid);
    const std::optional<Usec> window = known ? known->idle_gpu_time : std::nullopt;
    const std::vector<GpuUse> uses = use_of(status);
    // A driver that does not answer is no sign of idleness.
    const bool is_seen =
        status.progress.phase == Phase::Running &&
        std::ranges::all_of(uses, [](const GpuUse& use) { return use.percent.has_value(); });
    if ((known && !window) || mean_percent(uses) > 0)
        idleness.note_work();
    else if (is_seen && window)
        idleness.note_rest(since_last_look);
    if (window && idleness.is_due(*window)) {
        Record so_far = status.record;
        add_live_usage(so_far, status, services_.machine.cgroup_root());
        idleness.judge(so_far.usage, *window);
    }

    // Slurm's queue is not known here, nor what a job does on its other nodes.
    const IdleAction action = known ? known->idle_gpu_action.value() : IdleAction::Warn;
    const bool acts = status.is_slurms()
                          ? action == IdleAction::Cancel && status.record.slurm.node_count == 1
                          : action != IdleAction::Warn;
    const std::optional<Usec> idle = idleness.time();
    if (!idle)
        watched.warned_at.reset();
    else if (!watched.warned_at)
        warn(job, watched, acts ? window : std::nullopt);
    const bool is_due = acts && is_seen && idle && window && !idleness.stirs() &&
                        *idle >= *watched.warned_at + *window;
    if (!status.is_slurms())
        core_.raise(
            jobs::GpusIdle{job.id(), is_due ? std::optional(wall_now() - *idle) : std::nullopt});
    else if (is_due && !std::exchange(watched.is_cancelled, true))
        SlurmOutbox(services_.paths)
            .post(SlurmRequest::about(
                status.record, SlurmDeed::EndJob,
                format("cancelling this job, since its GPUs have been idle for {}",
                       roughly(*idle))));
}

void GpuWatch::warn(Job& job, Watched& watched, std::optional<Usec> reprieve) {
    const Usec idle = watched.warned_at.emplace(watched.idleness.time().value());
    const Status& status = job.status();
    const Record record = status.record_now();
    const std::string fact = format("{} has not used {} for {}", record.title(),
                                    join(record.gpus, " or "), roughly(idle));
    event::about(record, event::gpus_idle, fact).send();
    const std::string text =
        fact + (!reprieve ? "; if it no longer needs a GPU, please end it"
                : status.is_slurms()
                    ? format("; after {} more, it is cancelled", roughly(*reprieve))
                    : format("; after {} more, it is ended if another job waits for a GPU",
                             roughly(*reprieve)));
    if (status.is_slurms())
        SlurmOutbox(services_.paths).post(SlurmRequest::about(record, SlurmDeed::Tell, text));
    else
        job.tell(message::Alert{job.id(), text});
    // Where nothing follows, a notebook that is used now and then earns one mail a day.
    if (!reprieve && watched.mailed && looked_ - *watched.mailed < 24h)
        return;
    watched.mailed = looked_;
    mail_(record);
}

} // namespace corral
