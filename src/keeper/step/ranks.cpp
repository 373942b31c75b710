#include "keeper/step/ranks.h"

#include "base/format.h"
#include "base/paths.h"
#include "base/program.h"
#include "base/text.h"
#include "keeper/step/process_facts.h"
#include "protocol/signal_mark.h"

namespace corral {

std::string opening_notices(const message::AddStep& step, const Grant& job) {
    std::string text;
    for (const std::string& notice : step.request.notes.notices)
        text += format("corral: {}\n", printable(notice));
    if (job.memory_reserved && step.status.id().is_leader())
        text += format("corral: the job's {} of memory is reserved but not enforced, since this "
                       "node has no memory controller\n",
                       *job.memory_reserved);
    return text;
}

Ranks::Ranks(Spawner& spawner, Reaper& reaper, const Cgroup& cgroup, const message::AddStep& step,
             const message::Go& go, std::function<void(int, int)> exited)
    : spawner_(spawner), reaper_(reaper), cgroup_(cgroup), step_(step), go_(go),
      exited_(std::move(exited)), environment_(step, go),
      binding_(step.status.resources.binding()) {}

std::string Ranks::banner(size_t rank) const {
    const TaskBinding& bound = go_.grant.bindings[rank];
    std::string text = rank == 0 ? opening_notices(step_, go_.job_grant) : "";
    if (binding_.cpu_bind.verbose)
        text +=
            format("cpu-bind: task {}: CPUs {} (mask {})\n", rank, bound.cpus, bound.cpus.mask());
    if (binding_.mem_bind.verbose)
        text += format("mem-bind: task {}: NUMA nodes {}\n", rank,
                       bound.numa_nodes.empty() ? "any" : bound.numa_nodes.text());
    return text;
}

void Ranks::start_next(const std::vector<int>& fds, std::vector<std::string> variables) {
    const size_t rank = tasks_.size();
    for (std::string& variable : environment_.of_rank(rank))
        variables.push_back(std::move(variable));
    // "corral run" reads it, so that a step does not empty the file that its script appends to.
    if (const bool append = step_.request.streams.append;
        append || environment_.get("CORRAL_OPEN_MODE"))
        variables.push_back(format("CORRAL_OPEN_MODE={}", append ? "append" : "truncate"));
    const auto& own_commands = step_.request.rank_commands;
    const auto& command = own_commands.empty() ? step_.command : own_commands.at(rank);
    const TaskHooks& hooks = step_.request.hooks;
    std::vector<std::string> hooked;
    if (hooks.any()) {
        hooked = {internal_program("corral-task"), hooks.login_profile ? "login" : "plain",
                  hooks.prolog, hooks.epilog};
        hooked.insert(hooked.end(), command.begin(), command.end());
    }
    const pid_t pid =
        spawner_.spawn({.command = hooks.any() ? hooked : command,
                        .environment = environment_.with(variables),
                        .identity = go_.identity,
                        .context = step_.request.context,
                        .cgroup = cgroup_.make_task(std::to_string(rank), go_.identity.uid),
                        .fds = fds,
                        .binding = go_.grant.bindings.at(rank),
                        .prefer_numa_nodes = binding_.mem_bind.prefer,
                        .takes_terminal = step_.request.streams.pty && rank == 0,
                        .banner = banner(rank),
                        .pid_variable = environment_.pid_variable(),
                        .may_be_script = true});
    tasks_.push_back({pid, {}});
    ++running_;
    reaper_.expect(pid, Reaper::Kind::Task,
                   [this, rank](const Exit& exit) { on_exit(rank, exit); });
}

void Ranks::on_exit(size_t rank, const Exit& exit) {
    tasks_[rank].exit = exit;
    if (checkpoint_signals_.contains(Outcome::of(exit.status).signal.value_or(0)) &&
        !group_of(rank).empty())
        survived_.insert(rank);
    else
        report_end(rank);
}

void Ranks::report_end(size_t rank) {
    --running_;
    exited_(static_cast<int>(rank), tasks_[rank].exit->status);
}

void Ranks::look_at_survivors() {
    for (const size_t rank : std::set(survived_))
        if (group_of(rank).empty() && survived_.erase(rank) > 0)
            report_end(rank);
}

std::vector<pid_t> Ranks::group_of(size_t rank) const {
    const Task& task = tasks_[rank];
    const auto own = cgroup_.child(std::to_string(rank));
    std::vector<pid_t> group = own ? followers_of(task.pid, *own) : std::vector<pid_t>();
    if (!task.exit)
        group.insert(group.begin(), task.pid);
    return group;
}

void Ranks::signal(const message::Signal& signal) {
    for (size_t rank = 0; rank < tasks_.size(); ++rank)
        this->signal(rank, signal);
}

void Ranks::signal(size_t rank, const message::Signal& signal) {
    const Task& task = tasks_[rank];
    const int number = signal.number;
    if (task.exit && (signal.script_only || !survived_.contains(rank)))
        return;
    if (signal.script_only) {
        kill(task.pid, number);
        return;
    }
    if (signal.warning || number == SIGUSR1 || number == SIGUSR2)
        checkpoint_signals_.insert(number);
    const bool marked = needs_mark(number, signal.id);
    if (!task.exit && !marked)
        return signal_spawned(task.pid, number);
    for (const pid_t pid : group_of(rank)) {
        if (marked)
            signal_with_mark(pid, number, signal.id);
        else
            kill(pid, number);
    }
}

void Ranks::hang_up_shell() const {
    if (step_.request.streams.pty && !tasks_.empty() && !tasks_[0].exit &&
        is_interactive_shell(tasks_[0].pid))
        kill(tasks_[0].pid, SIGHUP);
}

std::optional<int> Ranks::killed_for_memory() const {
    for (int rank = 0; rank < started(); ++rank)
        if (cgroup_.number(format("{}/memory.events", rank), "oom_kill") > 0)
            return rank;
    return std::nullopt;
}

Outcome Ranks::outcome() const {
    Outcome worst;
    for (const Task& task : tasks_)
        if (task.exit)
            worst = Outcome::worst(worst, Outcome::of(task.exit->status));
    return worst;
}

std::vector<TaskRecord> Ranks::records() const {
    std::vector<TaskRecord> records(tasks_.size());
    for (size_t rank = 0; rank < records.size(); ++rank) {
        TaskRecord& task = records[rank];
        task.rank = static_cast<int>(rank);
        task.cpus = go_.grant.bindings[rank].cpus;
        if (const auto own = cgroup_.child(std::to_string(rank)))
            task.take_usage(read_task_usage(*own));
        if (const auto& exit = tasks_[rank].exit) {
            task.outcome = Outcome::of(exit->status);
            task.max_rss = exit->max_rss;
        }
    }
    return records;
}

} // namespace corral
