#include "node/view.h"

#include "base/host.h"
#include "base/text.h"
#include "node/node.h"

#include <algorithm>

namespace corral {
namespace {

constexpr size_t most_pids_shown = 256;

} // namespace

Value view_status(const Status& status, const std::string& cgroup_root, bool in_full) {
    Record record = status.record_now();
    const Id& id = status.id();
    std::optional<MemoryUse> memory;
    std::optional<std::vector<pid_t>> pids;
    if (!in_full) {
        record.name.clear();
        record.command.clear();
        record.cwd.clear();
        record.slurm_account.reset();
        record.output_files.clear();
    } else if (const auto cgroup =
                   Cgroup::open(!status.progress.cgroup.empty()
                                    ? status.progress.cgroup
                                    : id.cgroup(cgroup_root) + (id.is_step() ? "/tasks" : ""));
               cgroup && record.start) {
        record.usage = read_usage(*cgroup);
        memory = read_memory(*cgroup);
        if (id.is_step()) {
            pids = cgroup->processes();
            pids->resize(std::min(pids->size(), most_pids_shown));
        }
    }
    const Phase phase = status.progress.phase;
    if (!status.progress.reason.empty() && (in_full || phase == Phase::Pending))
        record.reason = status.progress.reason;

    Value view = to_value(record);
    view.set("state", name_of(phase)).set("unit", id.unit()).set("pids", to_value(pids));
    view.set("memory_anon_bytes", memory ? to_value(memory->anonymous) : Value());
    if (id.is_step() && status.grant && in_full) {
        Value::Array tasks;
        for (const TaskBinding& binding : status.grant->bindings) {
            TaskRecord task{static_cast<int>(tasks.size()), {}, binding.cpus, {}, {}, {}, {}};
            if (const auto own =
                    Cgroup::open(format("{}/tasks/{}", id.cgroup(cgroup_root), task.rank)))
                task.take_usage(read_task_usage(*own));
            tasks.push_back(to_value(task));
        }
        view.set("tasks", std::move(tasks));
    }
    return view;
}

Value view_node(const Node& node) {
    const Hardware& hardware = node.machine().hardware();
    Value holders = Value::Array();
    for (const Status* job : node.jobs()) {
        if (!job->grant)
            continue;
        Value holder;
        holder.set("id", job->id().text())
            .set("uid", to_value(job->record.uid))
            .set("cpus", job->grant->held.text());
        holder.set("gpus", to_value(job->record_now().gpus))
            .set("memory_bytes", to_value(job->grant->memory));
        holders.push(std::move(holder));
    }
    Value faults = Value::Array();
    for (const auto& [subject, fault] : node.faults().active())
        faults.push(Value()
                        .set("subject", subject)
                        .set("message", fault.message)
                        .set("count", fault.count));

    Value view;
    view.set("node", host_name())
        .set("state", !node.drain()             ? "up"
                      : holders.array().empty() ? "drained"
                                                : "draining");
    view.set("drain_reason", node.drain() ? Value(node.drain()->reason) : Value());
    view.set("drained_usec", node.drain() ? to_value(node.drain()->since) : Value());
    view.set("summary", summarize(node)).set("topology", to_value(hardware.topology));
    view.set("reserved_cpus", node.config().reserved_cpus.text())
        .set("gpus", to_value(hardware.gpus));
    view.set("max_cpus_per_user", to_value(node.config().max_cpus_per_user));
    view.set("next_job", to_value(node.spare()));
    view.set("controllers", to_value(node.machine().controllers()));
    return view.set("holders", std::move(holders)).set("faults", std::move(faults));
}

std::string summarize(const Node& node) {
    const auto jobs = node.jobs();
    const auto running = static_cast<size_t>(std::count_if(
        jobs.begin(), jobs.end(), [](const Status* job) { return job->grant.has_value(); }));
    std::string text =
        format("{} running, {} pending", count_of(running, "job"), jobs.size() - running);
    if (node.drain())
        text += "; drained: " + node.drain()->reason;
    for (const auto& [subject, fault] : node.faults().active())
        text += "; trouble with " + subject;
    return text;
}

} // namespace corral
