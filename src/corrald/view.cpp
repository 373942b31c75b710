#include "corrald/view.h"

#include "base/text.h"
#include "corrald/keepers/live_usage.h"
#include "corrald/node.h"
#include "job/imposed_limits.h"
#include "job/live_samples.h"
#include "jobs/endings.h"
#include "scheduler/cpu_choice.h"
#include "spool/command_log.h"

#include <algorithm>

namespace corral {
namespace {

constexpr size_t most_pids_shown = 256;

void add_waiting(Node& node, const Entry& entry, std::optional<int> index, Shown& shown) {
    const Reason reason = node.core().reason_of(entry, index);
    const Resources& asked = entry.demand->resources;
    shown.status.progress.reason = "waiting for " + reason.text;
    WaitingFields& waiting = shown.waiting.emplace();
    waiting.waits_for = reason.kind;
    waiting.estimated_start =
        reason.kind == Wait::Held ? std::nullopt : node.core().estimated_start(entry);
    if (entry.begin > 0us)
        waiting.begin = entry.begin;
    if (!entry.dependency.terms.empty()) {
        waiting.dependency = entry.dependency.describe(false);
        waiting.unmet_dependency = entry.dependency.describe(true);
    }
    waiting.held = entry.held || reason.kind == Wait::Held;
    waiting.held_by_admin =
        entry.held_by_admin || (index && entry.array->held_by_admin.has(*index));
    waiting.nice = entry.nice;
    waiting.first = entry.first_of_all;
    waiting.cpus = asked.cpu_count();
    waiting.gpus = asked.gpus.value_or(0);
    waiting.memory = memory_asked(asked, waiting.cpus, node.machine().hardware().topology.memory());
}

/// What is known of a sweep's command before it has a record.
Shown show_command(const Status& sweep, int index) {
    const RunningCommand& running = *sweep.progress.find_command(index);
    Status command;
    command.record = describe_command(sweep.record, index, running.line);
    command.grant.emplace().cpus = running.cpus;
    command.grant->charged_cpus = sweep.resources.cpus_per_task.value_or(1);
    command.progress.phase = sweep.progress.phase;
    command.progress.start = running.start;
    command.progress.stopwatch = Stopwatch::since(running.start);
    command.progress.cgroup = running.cgroup;
    return {command};
}

void add_tally(const Entry& entry, Progress& progress) {
    const Array& array = *entry.array;
    Tally& tally = progress.tally.emplace();
    tally.total = array.indices.size();
    tally.failed = array.failed.size() + array.unstarted.size();
    tally.completed =
        *tally.total - tally.failed - array.waiting.size() - std::ssize(array.elements);
    tally.running = array.active;
    tally.suspended = array.suspended;
    if (entry.started > 0us)
        progress.stopwatch = Stopwatch::since(entry.started);
}

Record as_element(Record array, int index) {
    array.array.reset();
    array.array_job = array.id;
    array.array_index = index;
    array.start.reset();
    return array;
}

SweepFields commands_of(const Status& sweep) {
    SweepFields all;
    for (const RunningCommand& command : sweep.progress.commands)
        all.running.push_back({sweep.id().command(command.index), command.line, command.start});
    return all;
}

void hide_private_fields(Record& record) {
    record.name.clear();
    record.command.clear();
    record.cwd.clear();
    record.slurm_account.reset();
    record.labels = {};
    record.comment.reset();
    record.submit_line.reset();
    if (auto& asked = record.asked) {
        asked->input = asked->output = asked->error = {};
        asked->mail = {};
        asked->other_flags.clear();
    }
    record.output_files.clear();
}

std::vector<TaskRecord> tasks_of(const Id& step, const Grant& grant, const std::string& root) {
    std::vector<TaskRecord> tasks;
    for (const TaskBinding& binding : grant.bindings) {
        TaskRecord task{static_cast<int>(tasks.size()), {}, binding.cpus, {}, {}, {}, {}};
        if (const auto own = Cgroup::open(format("{}/tasks/{}", step.cgroup(root), task.rank)))
            task.take_usage(read_task_usage(*own));
        tasks.push_back(std::move(task));
    }
    return tasks;
}

void measure(const Status& status, const std::string& root, bool with_pids, Alive& alive) {
    const Id& id = status.id();
    Record& record = alive.record;
    if (const auto memory = add_live_usage(record, status, root))
        alive.live.memory_anonymous = memory->anonymous;
    if (const auto cgroup = with_pids ? counted_cgroup(status, root) : std::nullopt) {
        auto& pids = alive.live.pids.emplace(cgroup->processes());
        pids.resize(std::min(pids.size(), most_pids_shown));
    }
    if (const auto unit = record.start && status.grant && !status.is_slurms() && !id.is_command()
                              ? Cgroup::open(id.cgroup(root))
                              : std::nullopt)
        record.imposed_limits = imposed_limits(*unit, *status.grant);
}

} // namespace

Shown show_kept(Node& node, const Status& status) {
    Shown shown{status};
    shown.status.record.user = node.users().name_of(status.record.uid);
    node.gpus().describe(status, shown.live);
    // A job tells what its first step knows better.
    const Status* first =
        status.id().is_step() ? nullptr : node.running().find(status.id().step(0));
    if (first && first->progress.tally)
        shown.status.progress.tally = first->progress.tally;
    if (first && first->progress.frozen)
        shown.status.progress.reason = first->progress.reason;
    const Entry* entry =
        status.id().step_number() <= 0 ? node.queue().find(status.id().job()) : nullptr;
    if (entry && waits(entry->stage()) && status.progress.phase == Phase::Pending)
        add_waiting(node, *entry, std::nullopt, shown);
    return shown;
}

bool is_shown(const Entry* entry) {
    return entry && entry->stored() && entry->stage() != life::Stage::Arriving;
}

Shown show_stored(Node& node, const Entry& entry, std::optional<int> index) {
    Shown shown{describe_waiting(entry, node.queue().origin_of(entry))};
    Progress& progress = shown.status.progress;
    shown.status.record.user = node.users().name_of(entry.uid);
    if (index)
        shown.status.record = as_element(shown.status.record, *index);
    else if (entry.array)
        add_tally(entry, progress);
    const bool has_waiting = !entry.array || !entry.array->waiting.empty();
    if (is_launched(entry.stage()) || entry.stage() == life::Stage::Closing ||
        (!has_waiting && entry.array->elements.empty()))
        progress.phase = Phase::Completing;
    else if (has_waiting)
        add_waiting(node, entry, index, shown);
    else if (entry.array->suspended > 0 && entry.array->suspended == entry.array->active)
        progress.phase = Phase::Suspended;
    else
        progress.phase = Phase::Running;
    return shown;
}

Shown as_first_step(Shown job) {
    job.status.record.id = job.status.id().step(0);
    return job;
}

std::optional<Shown> show(Node& node, const Id& given) {
    const Id id = node.queue().resolve(given);
    if (const Status* status = node.running().find(id)) {
        Shown shown = show_kept(node, *status);
        return id.is_command() ? show_command(shown.status, id.command_number()) : shown;
    }
    const Entry* entry = node.queue().find(id.job());
    if (!is_shown(entry) || !node.may_be_alive(id))
        return std::nullopt;
    if (id.is_command())
        return show_stored(node, *entry, id.command_number());
    return id.is_step() ? as_first_step(show_stored(node, *entry)) : show_stored(node, *entry);
}

Record as_unstarted(Record array, int index) {
    Record element = as_element(std::move(array), index);
    if (element.state != State::Cancelled) {
        element.outcome = {};
        element.take_cause({State::Cancelled, "it was cancelled before it started"});
    }
    return element;
}

std::optional<Record> find_unstarted(Node& node, const Id& element) {
    const Entry* entry = element.is_command() ? node.queue().find(element.job()) : nullptr;
    if (!entry || !entry->array || !entry->array->unstarted.has(element.command_number()))
        return std::nullopt;
    Entry dropped = Queue::element_of(*entry, element.command_number());
    dropped.ending =
        entry->array->dropped ? std::make_shared<Ending>(*entry->array->dropped) : entry->ending;
    return closing_record(
        dropped, describe_waiting(dropped, *entry).record,
        [&](uid_t uid) { return node.users().name_of(uid); }, wall_now());
}

Alive look_at(Shown&& shown, const std::string& cgroup_root, Access access) {
    const bool in_full = access == Access::Owner;
    const Status& status = shown.status;
    const Id& id = status.id();
    Alive alive{status.record_now(), status.progress.phase, std::move(shown.live),
                std::move(shown.waiting)};
    alive.live.unit = id.unit();
    if (!in_full)
        hide_private_fields(alive.record);
    if (!alive.waiting)
        measure(status, cgroup_root, in_full && id.is_step(), alive);
    if (shown.with_samples && id.is_step() && !id.is_command() && !status.is_slurms())
        if (const auto tasks = counted_cgroup(status, cgroup_root))
            alive.record.samples = read_live_samples(*tasks);
    if (const auto& tally = alive.record.tally)
        alive.live.time_to_go =
            tally->time_to_go(status.progress.stopwatch.elapsed(monotonic_now()));
    if (!status.progress.reason.empty() && (in_full || alive.phase == Phase::Pending))
        alive.record.reason = std::move(shown.status.progress.reason);
    if (in_full && id.is_step() && status.resources.sweep)
        alive.sweep = commands_of(status);
    if (in_full && id.is_step() && status.grant && !alive.waiting)
        alive.record.tasks = tasks_of(id, *status.grant, cgroup_root);
    return alive;
}

} // namespace corral
