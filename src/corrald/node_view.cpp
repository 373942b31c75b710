#include "corrald/node_view.h"

#include "base/host.h"
#include "base/text.h"
#include "corrald/node.h"

#include <sys/statvfs.h>

#include <algorithm>

namespace corral {
namespace {

std::vector<const Status*> holders_of(const Node& node) {
    std::vector<const Status*> holders;
    for (const auto& [id, job] : node.running().all())
        if (job->known() && job->status().grant)
            holders.push_back(&job->status());
    return holders;
}

bool is_full(const std::string& path) {
    struct statvfs disk {};
    return statvfs(path.c_str(), &disk) == 0 &&
           ((disk.f_flag & ST_RDONLY) != 0 || disk.f_bavail * disk.f_frsize < (1 << 20));
}

/// Without what it has given up for other jobs.
NodeReport::Holder view_holder(const Node& node, const Status& job) {
    const Grant& grant = *job.grant;
    NodeReport::Holder holder{job.id(),
                              job.record.uid,
                              grant.held,
                              {},
                              grant.memory ? grant.memory : grant.memory_reserved,
                              grant.gpu_memory};
    std::ranges::transform(grant.gpus, std::back_inserter(holder.gpus), &Gpu::name);
    if (const auto& state = job.progress.yielding; state && state->frozen) {
        holder.cpus = {};
        holder.memory = state->resident ? std::min(holder.memory, state->resident) : holder.memory;
    }
    const Entry* entry = node.queue().find(job.id());
    if (!entry || !entry->run || !entry->run->slots)
        return holder;
    for (const int number : entry->run->slot_use.closed) {
        const Grant& slot = *entry->run->slots->slots.at(static_cast<size_t>(number));
        holder.cpus = holder.cpus - slot.held;
        if (holder.memory)
            holder.memory = *holder.memory - memory_of(slot);
        for (const Gpu& gpu : slot.gpus)
            if (const auto held = std::ranges::find(holder.gpus, gpu.name);
                held != holder.gpus.end())
                holder.gpus.erase(held);
    }
    return holder;
}

std::vector<PartitionReport> view_partitions(const NodeConfig& config, const UserLimits& user) {
    std::vector<std::string> names = config.listed_partitions();
    // Tools that pick a partition by its limits must not make scavengers of their jobs unasked.
    const bool hides_scavengers = std::ranges::count(names, scavenger_partition) == 0;
    if (hides_scavengers)
        names.emplace_back(scavenger_partition);
    std::vector<PartitionReport> all;
    for (const std::string& name : names) {
        const Partition& partition = config.partition_of(name);
        const JobLimits limits(user, partition);
        all.push_back({name, all.empty(), hides_scavengers && name == scavenger_partition,
                       partition.priority, partition.preemptible, partition.grace,
                       partition.allowed_groups, limits.max_time, limits.default_time,
                       limits.default_memory_per_cpu, partition.max_cpus, partition.max_gpus});
    }
    return all;
}

std::vector<LicenseReport> view_licenses(const Node& node) {
    std::vector<LicenseReport> all;
    for (const Amount& license : node.config().licenses) {
        all.push_back({license.kind.substr(kind::license.size()), license.count});
        for (const Status* job : holders_of(node))
            all.back().used += amount_of(job->grant->counted, license.kind);
    }
    return all;
}

} // namespace

NodeReport view_node(Node& node, uid_t uid) {
    NodeReport report;
    report.node = host_name();
    for (const Status* job : holders_of(node))
        report.holders.push_back(view_holder(node, *job));
    for (const auto& [subject, fault] : node.faults().active())
        report.faults.push_back({subject, fault.message, fault.count});
    if (const std::string& state = node.services().paths.state;
        belongs_to_slurm() && is_full(state))
        report.faults.push_back(
            {"the state disk",
             format("{} takes nothing more, so the records of Slurm's jobs wait in memory", state),
             1});
    if (const auto& drain = node.drain().state()) {
        report.state = report.holders.empty() ? NodeState::Drained : NodeState::Draining;
        report.drain_reason = drain->reason;
        report.drained = drain->since;
        report.drained_by = drain->by;
    }
    if (const auto& planned = node.drain().planned()) {
        report.planned_drain_reason = planned->reason;
        report.planned_drain = planned->since;
    }
    report.pending_jobs = node.queue().waiting_jobs();
    report.summary = summarize(node);
    report.next_job = node.running().spare();

    const Hardware& hardware = node.machine().hardware();
    report.topology = hardware.topology;
    report.gpus = hardware.gpus;
    report.withheld_gpus = hardware.withheld_gpus;
    report.gpu_outsiders = hardware.gpu_outsiders;
    report.controllers = node.machine().controllers();

    const NodeConfig& config = node.config();
    const UserLimits* known = node.users().limits_of(uid);
    const UserLimits& limits = known ? *known : config.limits;
    report.partition_limits = view_partitions(config, limits);
    const PartitionReport& usual = report.partition_limits.front();
    report.max_cpus_per_user = limits.max_cpus;
    report.max_time = usual.max_time;
    report.default_time = usual.default_time;
    report.default_memory_per_cpu = usual.default_memory_per_cpu;
    report.reservations = node.core().reservations().all();
    report.licenses = view_licenses(node);
    report.standings = node.core().standings(uid);

    report.reserved_cpus = config.reserved_cpus;
    report.max_array_size = config.max_array_size;
    report.kill_wait = config.policy.kill_wait;
    if (!config.partition_names.empty())
        report.partitions = config.listed_partitions();
    report.features = config.features;
    return report;
}

std::string summarize(const Node& node) {
    std::string text = format("{} running, {} pending", count_of(holders_of(node).size(), "job"),
                              node.queue().waiting_jobs());
    if (const auto& drain = node.drain().state())
        text += "; drained: " + drain->reason;
    if (const auto& planned = node.drain().planned())
        text += format("; drain planned for {}: {}", format_time(planned->since), planned->reason);
    for (const auto& [subject, fault] : node.faults().active())
        text += "; trouble with " + subject;
    return text;
}

} // namespace corral
