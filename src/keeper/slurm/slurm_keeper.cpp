#include "keeper/slurm/slurm_keeper.h"

#include "base/text.h"
#include "job/events.h"
#include "job/signal_names.h"
#include "job/slurm_states.h"
#include "keeper/custody.h"
#include "keeper/roll_call.h"
#include "keeper/slurm/messages.h"
#include "spool/slurm_outbox.h"
#include "spool/spool.h"

#include <algorithm>
#include <csignal>

namespace corral {

SlurmKeeper::SlurmKeeper(StepBrief brief, Fd parent, Fd plugin)
    : brief_(std::move(brief)), status_(brief_.step.status),
      life_(Stage::Waiting,
            [this](Action action, const Detail& detail) { perform(action, detail); }),
      parent_(
          loop_, std::move(parent), [this](const Message& message) { on_parent(message); },
          [this] {
              life_.raise(Event::End, {{State::Lost, "its job keeper died"}});
          }),
      plugin_socket_(std::move(plugin)),
      terminate_(
          loop_.on_signal(SIGTERM, [this] { life_.raise(Event::End, {stopped_by_systemd()}); })) {}

void SlurmKeeper::on_parent(const Message& message) {
    if (const auto command = message::read_command(message)) {
        if (const auto* update = std::get_if<message::Update>(&*command))
            update->apply(status_.record);
        else if (const auto* order = std::get_if<message::End>(&*command))
            life_.raise(Event::End, {order->cause});
    } else if (const auto news = message.as<message::Described>()) {
        status_.record.join_slurm_job(news->job.record);
    } else if (message.as<message::Go>()) {
        show_in_title(status_.record);
        life_.raise(Event::Go);
    } else if (message.as<message::RollCall>()) {
        parent_.send(message::Present{});
    }
}

void SlurmKeeper::on_plugin(Message message) {
    if (message.as<slurm::Hello>() && !stepd_ && !message.fds.empty()) {
        stepd_ = message.take_fd();
        if (message.fds.size() > 1)
            energy_socket_ = std::move(message.fds[1]);
        life_.raise(Event::Hello);
    } else if (message.as<slurm::Goodbye>()) {
        life_.raise(Event::Goodbye);
        plugin_->send(slurm::Noted{});
    } else if (const auto forked = message.as<slurm::TaskForked>()) {
        if (message.fds.size() > 1) {
            log_ = JobLog(std::move(message.fds[1]));
            status_.progress.output_files = log_.paths();
        }
        on_task_forked(*forked, message.take_fd());
    } else if (const auto exited = message.as<slurm::TaskExited>()) {
        life_.raise(Event::TaskExited, {.exited = *exited});
        plugin_->send(slurm::Noted{});
    }
}

void SlurmKeeper::on_task_forked(const slurm::TaskForked& forked, const Fd& pidfd) {
    const std::optional<Placement> placed = locate(pidfd);
    const std::string slurms = placed ? slurms_step_cgroup(placed->cgroup) : "";
    if (!slurms.empty() && life_.stage() == Stage::Greeted)
        cgroup_ = Cgroup::open(cgroup_mount() + slurms);
    life_.raise(!placed          ? Event::GoneTask
                : slurms.empty() ? Event::LooseTask
                : cgroup_        ? Event::ConfinedTask
                                 : Event::GoneTask,
                {.forked = forked, .placed = placed.value_or(Placement())});
    plugin_->send(slurm::Noted{});
    if (!placed || monotonic_now() > forked.deadline.value_or(Usec::max()))
        status_.record.unmeasured =
            probe_ ? "corral was late for its start" : "it was over before corral could look";
    if (std::cmp_equal(tasks_.size(), status_.record.ntasks))
        life_.raise(Event::AllForked);
}

void SlurmKeeper::on_stepd_exit() {
    stepd_watch_.reset();
    life_.raise(Event::StepdExited, {{State::Lost, stepd_has_died}});
}

void SlurmKeeper::perform(Action action, const Detail& detail) {
    switch (action) {
    case Action::Listen:
        return listen();
    case Action::Enclose:
        cgroups_.emplace(brief_.take_cgroups());
        return;
    case Action::StartMeasuring:
        return start_measuring(detail.forked);
    case Action::NoteTask:
        return note_task(detail.forked, detail.placed);
    case Action::MoveTask:
        return move_task(detail.forked, detail.placed);
    case Action::NoteGoneTask:
        add_task(detail.forked, {});
        return;
    case Action::ReportStart:
        return report_start();
    case Action::NoteExit:
        return note_exit(detail.exited);
    case Action::ReadIfAllExited:
        if (all_exited())
            take_readings();
        return;
    case Action::KillIfAllExited:
        if (all_exited() && std::cmp_equal(tasks_.size(), status_.record.ntasks) &&
            cgroup_->populated())
            cgroup_->kill();
        return;
    case Action::Read:
        return take_readings();
    case Action::WatchStepd:
        stepd_watch_ = loop_.on_io(stepd_.get(), EPOLLIN, [this] { on_stepd_exit(); });
        return;
    case Action::ReportStepdDeath:
        return report_stepd_death();
    case Action::TellSlurm:
        return tell_slurm();
    case Action::TakeCause:
        cause_ = detail.cause;
        return;
    case Action::KillTasks:
        return kill_tasks();
    case Action::DrainNode:
        return announce(Phase::Completing,
                        drain_for_unkillable(brief_.paths, status_.record, cgroup_->processes()));
    case Action::WriteRecord:
        return write_record();
    }
}

void SlurmKeeper::listen() {
    plugin_.emplace(
        loop_, std::move(plugin_socket_),
        [this](Message message) { on_plugin(std::move(message)); },
        [this] {
            life_.raise(Event::PluginClosed,
                        {{State::Lost, "Slurm went on without corral, which was slow"}});
        });
}

SlurmKeeper::Task& SlurmKeeper::add_task(const slurm::TaskForked& forked, const CpuSet& cpus) {
    start_clock(forked);
    Task& task = tasks_[forked.rank];
    task.record.rank = forked.rank;
    if (!is_extern())
        task.record.cpus = cpus;
    status_.grant->cpus = status_.grant->cpus | task.record.cpus;
    return task;
}

void SlurmKeeper::note_task(const slurm::TaskForked& forked, const Placement& placed) {
    add_task(forked, placed.cpus).cgroup =
        placed.cgroup.ends_with("/task_special") ? "" : cgroup_mount() + placed.cgroup;
}

void SlurmKeeper::move_task(const slurm::TaskForked& forked, const Placement& placed) {
    const Cgroup own = cgroup_->make_child(std::to_string(forked.rank));
    add_task(forked, placed.cpus).cgroup = own.files().path();
    try {
        if (!is_extern())
            move_process(placed.pid, own);
        // A task has children already if Slurm did not wait for this keeper.
        move_descendants(placed.pid, own);
    } catch (const Error& error) {
        // If this keeper died of it, the tasks that have moved would die with it.
        event::about(status_.record, event::fault, error.what()).send();
    }
}

void SlurmKeeper::report_start() const {
    const Record started = status_.record_now();
    Spool(brief_.paths).mark_started(started);
    event::log_start(started);
}

void SlurmKeeper::start_clock(const slurm::TaskForked& first) {
    if (status_.progress.start)
        return;
    const Usec now = monotonic_now();
    status_.progress.stopwatch.started = first.time.value_or(now);
    status_.progress.start = wall_now() - (now - *status_.progress.stopwatch.started);
}

void SlurmKeeper::start_measuring(const slurm::TaskForked& first) {
    if (cgroups_)
        cgroup_.emplace(Directory(cgroups_->tasks().files().path()));
    Record& record = status_.record;
    record.cpu_confinement = "slurm";
    energy::Opening opening{record.id.text(), record.uid, cgroup_->files().path(), {}};
    opening.slurm_job_id = record.slurm_job_id;
    opening.label = record.label();
    for (const Gpu& gpu : status_.grant->gpus)
        opening.gpus.push_back(gpu.pci_address);
    const energy::Account account(brief_.paths, std::move(opening));
    probe_.emplace(loop_, *cgroup_, account, *status_.grant);
    parent_.send(message::Metered{account.opening()}, std::move(energy_socket_));
    start_clock(first);
    status_.progress.cgroup = cgroup_->files().path();
    announce(Phase::Running);
}

void SlurmKeeper::note_exit(const slurm::TaskExited& exit) {
    const auto found = tasks_.find(exit.rank);
    if (found == tasks_.end())
        return;
    Task& task = found->second;
    task.record.outcome = Outcome::of(exit.wait_status);
    if (exit.time)
        task.record.elapsed = *exit.time - *status_.progress.stopwatch.started;
    if (const auto own = Cgroup::open(task.cgroup))
        task.record.take_usage(read_task_usage(*own));
    max_rss_ = std::max(max_rss_, exit.max_rss);
    last_exit_ = exit.time;
    if (exit.wait_status != 0 && !first_failed_rank_) {
        first_failed_rank_ = exit.rank;
        failure_ = format("rank {} {}", exit.rank, describe_wait_status(exit.wait_status));
    }
}

bool SlurmKeeper::all_exited() const {
    return std::all_of(tasks_.begin(), tasks_.end(),
                       [](const auto& each) { return each.second.record.outcome.ended(); });
}

void SlurmKeeper::report_stepd_death() const {
    const size_t left = cgroup_ ? cgroup_->processes().size() : 0;
    event::about(status_.record, event::stepd_died,
                 format("the slurmstepd of {} died; killing the {} process{} that it left",
                        status_.record.label(), left, left == 1 ? "" : "es"))
        .send();
}

/// A job cannot go on without its script or its shell, but can without its extern step. A step
/// whose tasks here had all exited lacks nothing, and may be well on its other nodes.
void SlurmKeeper::tell_slurm() const {
    const Record& step = status_.record;
    const bool leads_job = step.slurm_step_id == "batch" || step.slurm_step_id == "interactive";
    const bool had_finished = std::cmp_equal(tasks_.size(), step.ntasks) && all_exited();
    const SlurmDeed deed = leads_job                     ? SlurmDeed::EndJob
                           : is_extern() || had_finished ? SlurmDeed::Tell
                                                         : SlurmDeed::EndStep;
    const std::string text =
        format("the slurmstepd of {} died on {}, so corral killed the step's processes there{}",
               step.title(), step.node,
               deed == SlurmDeed::Tell || !brief_.policy.ends_lost_steps ? ""
               : leads_job ? " and is cancelling the job"
                           : " and is cancelling the step on all of its nodes");
    // Slurm writes to a batch job's log through the very process that has died.
    const bool is_batch = step.slurm_step_id == "batch";
    SlurmOutbox(brief_.paths)
        .post(SlurmRequest::about(step, brief_.policy.ends_lost_steps ? deed : SlurmDeed::Tell,
                                  is_batch ? "" : text));
    log_.say(text);
}

void SlurmKeeper::kill_tasks() {
    if (!cgroup_->populated())
        return life_.raise(Event::Emptied);
    purge_.emplace(loop_, *cgroup_, [this] { life_.raise(Event::Emptied); });
    announce(Phase::Completing, "its last processes have been killed");
    unkillable_ =
        loop_.after(brief_.policy.unkillable_timeout, [this] { life_.raise(Event::Unkillable); });
}

void SlurmKeeper::take_readings() {
    if (readings_)
        return;
    Record& record = readings_.emplace(status_.record_now());
    record.end = wall_now();
    if (last_exit_ && record.start && all_exited()) {
        record.elapsed = *last_exit_ - *status_.progress.stopwatch.started;
        record.end = *record.start + *record.elapsed;
    }
    for (const auto& [rank, task] : is_extern() ? std::map<int, Task>() : tasks_) {
        record.tasks.push_back(task.record);
        record.outcome = Outcome::worst(record.outcome, task.record.outcome);
    }
    record.max_task_rss = max_rss_;
    if (!probe_)
        return;
    if (!cause_ && cgroup_->number("memory.events", "oom_kill") > 0) {
        cause_ = out_of_memory(*cgroup_, record.memory_limit, std::nullopt);
        cause_->outcome.signal = slurms_oom_signal;
    }
    probe_->finish(record);
}

/// As Slurm does, for which any step that a signal has ended is cancelled.
void SlurmKeeper::judge(Record& record) const {
    record.first_failed_rank = first_failed_rank_;
    record.reason = failure_;
    if (cause_)
        return record.take_cause(*cause_);
    if (is_extern())
        record.outcome.exit_code = 0;
    if (!record.outcome.ended())
        return record.take_cause({State::Failed, "Slurm could not start its tasks", {}, {1, {}}});
    record.state = record.outcome.signal           ? State::Cancelled
                   : record.outcome.exit_code == 0 ? State::Completed
                                                   : State::Failed;
}

void SlurmKeeper::write_record() {
    take_readings();
    Record& record = *readings_;
    judge(record);
    message::Ended ended;
    ended.record = Spool(brief_.paths).finish(record, ended.spooled);
    parent_.send(ended);
    parent_.flush(10s);
    loop_.stop();
}

void SlurmKeeper::announce(Phase phase, std::string reason) {
    status_.progress.phase = phase;
    status_.progress.reason = std::move(reason);
    parent_.send(message::Progressed{status_.id(), status_.progress});
}

} // namespace corral
