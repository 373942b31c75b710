#include "keeper/step/workload.h"

#include "protocol/signal_mark.h"

#include <csignal>

namespace corral {

Workload::Workload(EventLoop& loop, Reaper& reaper, StepBrief& brief, const message::Go& go,
                   Handlers handlers)
    : loop_(loop), reaper_(reaper), brief_(brief), go_(go), handlers_(std::move(handlers)),
      spawner_(loop, go.job_grant, handlers_.failed), cgroups_(brief.take_cgroups()) {
    message::AddStep& step = brief.step;
    Record& record = step.status.record;
    const Cgroup& tasks = cgroups_.tasks();
    cgroups_.confine(go.grant, go.job_grant, go.identity.uid);
    record.cpu_confinement = cgroups_.has_cpuset() ? "cpuset" : "affinity";
    population_.emplace(loop, tasks, "cgroup.events", handlers_.processes_changed);
    memory_events_.emplace(loop, tasks, "memory.events", handlers_.memory_changed);
    // The job keeper holds the job to its share, and a sweep each of its commands.
    const Resources& asked = step.status.resources;
    const bool has_own_share = asked.gpu_memory && !asked.sweep && !record.id.is_leader();
    probe_.emplace(loop, tasks,
                   open_energy_account(brief.paths, record, go.grant, tasks.files().path()),
                   go.grant, has_own_share ? handlers_.failed : nullptr);
    probe_->show_samples();
    mpi_.emplace(loop, reaper, brief.paths, cgroups_, step, go, handlers_.mpi_failed);
    ranks_.emplace(spawner_, reaper, tasks, step, go,
                   [this](int rank, int status) { on_rank_exit(rank, status); });
    if (asked.sweep)
        sweep_.emplace(
            loop, reaper, brief, go, tasks,
            Sweep::Handlers{handlers_.commands_spooled, handlers_.command_stuck, handlers_.failed});
    plan_ = plan_streams(record, step.request,
                         step.batch              ? Writer::Script
                         : step.request.as_slurm ? Writer::SlurmTask
                                                 : Writer::Task);
    plan_.is_sweep = sweep_.has_value();
    // A script's user is not there to be told, and looks for the reason in its output file.
    plan_.program = step.batch || !step.request.rank_commands.empty() ? "" : step.command[0];
    plan_.search_path = ranks_->environment().get("PATH");
}

void Workload::launch(std::vector<Fd> from_client, std::map<int, Fd> lent) {
    if (sweep_)
        sweep_->greet_feeder(plan_, from_client);
    else
        lent_ = std::move(lent);
    client_fds_ = std::move(from_client);
    if (plan_.needs_helper())
        return start_helper();
    // One rank a turn of the loop, so that a wide launch delays nothing else.
    next_rank_ = loop_.repeat([this] { handlers_.rank_ready(direct_streams()); });
}

void Workload::start_helper() {
    std::vector<Fd> given = std::exchange(client_fds_, {});
    const auto rank_ready = [this](const std::vector<int>& fds,
                                   std::vector<std::string> variables) {
        handlers_.rank_ready({fds, std::move(variables)});
    };
    helper_.emplace(loop_, spawner_, reaper_, cgroups_.helper(), go_.identity,
                    brief_.step.request.context, plan_,
                    given.size() == 3 ? numbers_of(given) : std::vector(3, null_.get()),
                    HelperLink::Handlers{rank_ready, handlers_.failed});
    if (given.size() == 1)
        attach(std::move(given[0]));
}

RankStart Workload::direct_streams() const {
    const auto& streams = plan_.ranks.at(static_cast<size_t>(ranks_->started()));
    RankStart start;
    for (size_t i = 0; i < 3; ++i)
        start.fds.push_back(streams[i] == StreamPlan::client && client_fds_.size() == 3
                                ? client_fds_[i].get()
                                : null_.get());
    return start;
}

void Workload::start_rank(RankStart start, const std::vector<message::Signal>& signals) {
    const Fd feeder = sweep_ ? sweep_->take_feeders_socket() : Fd();
    if (feeder)
        start.fds.push_back(feeder.get());
    for (const auto& [number, fd] : lent_) {
        start.fds.resize(static_cast<size_t>(number), -1);
        start.fds.push_back(fd.get());
    }
    mpi_->add_rank_variables(ranks_->started(), start.variables);
    const auto rank = static_cast<size_t>(ranks_->started());
    ranks_->start_next(start.fds, std::move(start.variables));
    for (const message::Signal& signal : signals)
        ranks_->signal(rank, signal);
    if (!ranks_->all_started())
        return;
    next_rank_.reset();
    client_fds_.clear();
    lent_.clear();
    spawner_.close(handlers_.all_started);
}

void Workload::on_rank_exit(int rank, int status) {
    spawner_.collect();
    mpi_->on_rank_exit(rank, status);
    handlers_.rank_exited(rank, status);
}

bool Workload::any_task_running() {
    ranks_->look_at_survivors();
    return ranks_->any_running();
}

void Workload::signal(const message::Signal& signal) {
    ranks_->signal(signal);
    if (sweep_)
        sweep_->signal(signal);
}

void Workload::set_frozen(bool frozen) {
    if (sweep_)
        sweep_->set_paused(frozen);
    cgroups_.tasks().freeze(frozen);
}

void Workload::describe_commands(Progress& progress) {
    sweep_->describe(progress);
    probe_->follow_slots(go_.grant, progress.slots.value());
}

void Workload::attach(Fd viewer) const {
    if (helper_ && viewer)
        helper_->attach(std::move(viewer));
}

void Workload::remark(const Remark& remark) const {
    if (helper_)
        helper_->remark(remark);
}

void Workload::start_no_more(const Cause& cause) {
    next_rank_.reset();
    if (sweep_)
        sweep_->stop(cause);
}

void Workload::terminate(bool with_job) const {
    for (const pid_t pid : task_processes()) {
        if (with_job)
            signal_with_mark(pid, SIGTERM, brief_.step.status.id());
        else
            kill(pid, SIGTERM);
    }
    ranks_->hang_up_shell();
    cgroups_.tasks().signal(SIGCONT);
    cgroups_.tasks().freeze(false);
}

void Workload::kill_tasks() {
    start_no_more({State::Cancelled, "its sweep was interrupted"});
    if (tasks_populated())
        cgroups_.tasks().kill();
}

void Workload::kill_helper() {
    if (helper_)
        kill_all_helpers(); // They share a cgroup.
}

void Workload::kill_all_helpers() {
    cgroups_.helper().kill();
    if (!helpers_death_)
        helpers_death_ = loop_.after(brief_.policy.unkillable_timeout, [this] {
            if (cgroups_.helper().populated())
                handlers_.helpers_stuck();
        });
}

void Workload::dismiss_helpers() {
    mpi_->finish(handlers_.mpi_late);
    if (helper_)
        helper_->finish();
}

std::optional<std::pair<Cause, std::optional<int>>> Workload::memory_kill() const {
    // In a sweep, a command that runs out of memory ends alone.
    const char* events = sweep_ ? "0/memory.events" : "memory.events";
    if (!(cgroups_.tasks().number(events, "oom_kill") > 0))
        return std::nullopt;
    const std::optional<int> rank = ranks_->killed_for_memory();
    Cause cause = out_of_memory(cgroups_.tasks(), go_.grant.memory, rank);
    if (!go_.grant.memory && go_.job_grant.memory_grows())
        cause.reason = "a process was killed for lack of memory, before its limit could be raised";
    return std::pair(std::move(cause), rank);
}

void Workload::take_readings(Record& record) {
    record.outcome = ranks_->outcome();
    if (sweep_)
        sweep_->finish(record);
    record.tasks = ranks_->records();
    record.max_task_rss = reaper_.max_rss();
    probe_->finish(record);
}

} // namespace corral
