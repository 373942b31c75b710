#include "keeper/slurm/slurm_keeper.h"

#include "base/text.h"
#include "job/events.h"
#include "job/signal_names.h"
#include "keeper/custody.h"
#include "keeper/roll_call.h"
#include "spool/spool.h"

#include <csignal>

namespace corral {
namespace {

/// What follows the prefix on its line of /proc/PID/FILE.
std::string fact_of(pid_t pid, const char* file, std::string_view prefix) {
    for (const std::string& line :
         split(read_file(format("/proc/{}/{}", pid, file)).value_or(""), '\n'))
        if (line.starts_with(prefix))
            return std::string(trim(line.substr(prefix.size())));
    return {};
}

} // namespace

std::string slurms_step_cgroup(std::string_view cgroup_v2_path) {
    const size_t user = cgroup_v2_path.rfind("/user/");
    const std::string_view step = cgroup_v2_path.substr(0, user);
    if (user == std::string_view::npos || !step.substr(step.rfind('/') + 1).starts_with("step_"))
        return {};
    return std::string(step) + "/user";
}

SlurmKeeper::SlurmKeeper(StepBrief brief, Fd parent, Fd plugin)
    : brief_(std::move(brief)), status_(brief_.step.status),
      life_(Stage::Waiting,
            [this](Action action, const Detail& detail) { perform(action, detail); }),
      parent_(
          loop_, std::move(parent), [this](const Letter& letter) { on_parent(letter); },
          [this] {
              life_.raise(Event::End, {{State::Lost, "its job keeper died"}});
          }),
      plugin_socket_(std::move(plugin)),
      terminate_(
          loop_.on_signal(SIGTERM, [this] { life_.raise(Event::End, {stopped_by_systemd()}); })) {}

void SlurmKeeper::on_parent(const Letter& letter) {
    if (const auto command = message::read_command(letter)) {
        if (const auto* update = std::get_if<message::Update>(&*command))
            update->apply(status_.record);
        else if (const auto* order = std::get_if<message::End>(&*command))
            life_.raise(Event::End, {order->cause});
    } else if (letter.as<message::Go>()) {
        life_.raise(Event::Go);
    } else if (letter.as<message::RollCall>()) {
        parent_.send(message::Present{});
    }
}

void SlurmKeeper::on_plugin(Letter letter) {
    if (letter.as<slurm::Hello>() && !stepd_ && !letter.fds.empty()) {
        stepd_ = letter.take_fd();
        life_.raise(Event::Hello);
    } else if (letter.as<slurm::Goodbye>()) {
        life_.raise(Event::Goodbye);
    } else if (const auto forked = letter.as<slurm::TaskForked>()) {
        on_task_forked(*forked);
    } else if (const auto exited = letter.as<slurm::TaskExited>()) {
        life_.raise(Event::TaskExited, {.exited = *exited});
        plugin_->send(slurm::Noted{});
    }
}

void SlurmKeeper::on_task_forked(const slurm::TaskForked& forked) {
    const std::string placed = fact_of(forked.pid, "cgroup", "0::");
    const bool alive = !placed.empty();
    if (alive)
        life_.raise(slurms_step_cgroup(placed).empty() ? Event::LooseTask : Event::ConfinedTask,
                    {.forked = forked, .placed = placed});
    plugin_->send(slurm::Noted{});
    if (alive && std::cmp_equal(tasks_.size(), status_.record.ntasks))
        life_.raise(Event::AllForked);
}

void SlurmKeeper::on_stepd_exit() {
    stepd_watch_.reset();
    life_.raise(Event::StepdExited, {{State::Lost, "its slurmstepd died"}});
}

void SlurmKeeper::perform(Action action, const Detail& detail) {
    switch (action) {
    case Action::Listen:
        return listen();
    case Action::Enclose:
        enclosure_.emplace(brief_.take_enclosure());
        return;
    case Action::StartMeasuring:
        return start_measuring(detail.placed);
    case Action::NoteTask:
        return note_task(detail.forked, detail.placed);
    case Action::MoveTask:
        return move_task(detail.forked);
    case Action::ReportStart:
        return report_start();
    case Action::NoteExit:
        return note_exit(detail.exited);
    case Action::ReadIfAllExited:
        if (all_exited())
            take_readings();
        return;
    case Action::WatchStepd:
        stepd_watch_ = loop_.on_io(stepd_.get(), EPOLLIN, [this] { on_stepd_exit(); });
        return;
    case Action::ReportStepdDeath:
        return report_stepd_death();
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
        loop_, std::move(plugin_socket_), [this](Letter letter) { on_plugin(std::move(letter)); },
        [this] {
            life_.raise(Event::PluginClosed,
                        {{State::Lost, "Slurm went on without corral, which was slow"}});
        });
}

SlurmKeeper::Task& SlurmKeeper::add_task(const slurm::TaskForked& forked) {
    Task& task = tasks_[forked.rank];
    task.record.rank = forked.rank;
    task.record.cpus = CpuSet::parse(fact_of(forked.pid, "status", "Cpus_allowed_list:"));
    status_.grant->cpus = status_.grant->cpus | task.record.cpus;
    return task;
}

void SlurmKeeper::note_task(const slurm::TaskForked& forked, const std::string& placed) {
    add_task(forked).cgroup = placed.ends_with("/task_special") ? "" : cgroup_mount() + placed;
}

void SlurmKeeper::move_task(const slurm::TaskForked& forked) {
    const Cgroup own = cgroup_->make_child(std::to_string(forked.rank));
    add_task(forked).cgroup = own.files().path();
    try {
        own.files().write("cgroup.procs", std::to_string(forked.pid));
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

void SlurmKeeper::start_measuring(const std::string& placed) {
    const std::string path = enclosure_ ? enclosure_->tasks().files().path()
                                        : cgroup_mount() + slurms_step_cgroup(placed);
    cgroup_.emplace(Directory(path));
    status_.record.cpu_confinement = "slurm";
    probe_.emplace(loop_, *cgroup_,
                   open_energy_account(brief_.paths, status_.record, *status_.grant, path));
    Record job = status_.record;
    job.id = job.id.job();
    job_energy_ = open_energy_account(brief_.paths, job, *status_.grant, path);
    status_.progress.start = wall_now();
    status_.progress.stopwatch.started = monotonic_now();
    status_.progress.cgroup = path;
    announce(Phase::Running);
}

void SlurmKeeper::note_exit(const slurm::TaskExited& exit) {
    const auto found = tasks_.find(exit.rank);
    if (found == tasks_.end())
        return;
    Task& task = found->second;
    task.record.outcome = Outcome::of(exit.wait_status);
    if (const auto own = Cgroup::open(task.cgroup))
        task.record.take_usage(read_task_usage(*own));
    max_rss_ = std::max(max_rss_, exit.max_rss);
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
    for (const auto& [rank, task] : tasks_) {
        record.tasks.push_back(task.record);
        record.outcome = Outcome::worst(record.outcome, task.record.outcome);
    }
    record.max_task_rss = max_rss_;
    if (!probe_)
        return;
    if (!cause_ && cgroup_->number("memory.events", "oom_kill") > 0)
        cause_ = out_of_memory(*cgroup_, record.memory_limit, std::nullopt);
    probe_->finish(record);
    job_energy_->close();
}

void SlurmKeeper::write_record() {
    take_readings();
    Record& record = *readings_;
    record.end = wall_now();
    record.first_failed_rank = first_failed_rank_;
    record.reason = failure_;
    // Slurm reports no exit for the placeholder of an extern step.
    if (!cause_ && !record.outcome.ended())
        record.outcome.exit_code = 0;
    record.state = record.outcome.exit_code == 0 ? State::Completed : State::Failed;
    if (cause_)
        record.take_cause(*cause_);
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
