#include "keeper/slurm/slurm_keeper.h"

#include "base/text.h"
#include "job/events.h"
#include "job/signal_names.h"
#include "keeper/custody.h"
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
      parent_(
          loop_, std::move(parent), [this](const Letter& letter) { on_parent(letter); },
          [this] {
              end(Cause{State::Lost, "its job keeper died"}, enclosure_.has_value());
          }),
      plugin_socket_(std::move(plugin)), terminate_(loop_.on_signal(SIGTERM, [this] {
          end(stopped_by_systemd(), enclosure_.has_value());
      })) {}

void SlurmKeeper::on_parent(const Letter& letter) {
    if (const auto command = message::read_command(letter)) {
        if (const auto* update = std::get_if<message::Update>(&*command))
            update->apply(status_.record);
        else if (const auto* order = std::get_if<message::End>(&*command))
            end(order->cause, enclosure_.has_value());
    } else if (letter.as<message::Go>() && plugin_socket_) {
        plugin_.emplace(
            loop_, std::move(plugin_socket_), [this](Letter next) { on_plugin(std::move(next)); },
            [this] {
                if (!stepd_)
                    end(Cause{State::Lost, "Slurm went on without corral, which was slow"}, false);
                // Its pidfd speaks only now, so that no last word of its own is missed.
                else
                    stepd_watch_ = loop_.on_io(stepd_.get(), EPOLLIN, [this] { on_stepd_exit(); });
            });
    }
}

void SlurmKeeper::on_plugin(Letter letter) {
    if (letter.as<slurm::Hello>()) {
        stepd_ = letter.take_fd();
    } else if (letter.as<slurm::Goodbye>()) {
        end(std::nullopt, true);
    } else if (const auto forked = letter.as<slurm::TaskForked>()) {
        const bool taken = take_in(*forked);
        plugin_->send(slurm::Noted{});
        if (taken && std::cmp_equal(tasks_.size(), status_.record.ntasks)) {
            const Record started = status_.record_now();
            Spool(brief_.paths.spool()).mark_started(started);
            event::log_start(started);
        }
    } else if (const auto exited = letter.as<slurm::TaskExited>()) {
        note_exit(*exited);
        plugin_->send(slurm::Noted{});
    }
}

bool SlurmKeeper::take_in(const slurm::TaskForked& forked) {
    const std::string placed = fact_of(forked.pid, "cgroup", "0::");
    if (ending_ || placed.empty())
        return false;
    if (!cgroup_)
        start(slurms_step_cgroup(placed));
    Task& task = tasks_[forked.rank];
    task.record.rank = forked.rank;
    task.record.cpus = CpuSet::parse(fact_of(forked.pid, "status", "Cpus_allowed_list:"));
    status_.grant->cpus = status_.grant->cpus | task.record.cpus;
    if (enclosure_) {
        const Cgroup own = cgroup_->make_child(std::to_string(forked.rank));
        task.cgroup = own.files().path();
        try {
            own.files().write("cgroup.procs", std::to_string(forked.pid));
        } catch (const Error& error) {
            // If this keeper died of it, the tasks that have moved would die with it.
            event::about(status_.record, event::fault, error.what()).send();
        }
    } else if (!placed.ends_with("/task_special")) {
        task.cgroup = cgroup_mount() + placed;
    }
    return true;
}

void SlurmKeeper::start(const std::string& slurms_cgroup) {
    if (slurms_cgroup.empty())
        enclosure_.emplace(brief_.take_enclosure());
    const std::string path =
        enclosure_ ? enclosure_->tasks().files().path() : cgroup_mount() + slurms_cgroup;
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
    // Slurm is about to remove its cgroups.
    if (!enclosure_ && std::all_of(tasks_.begin(), tasks_.end(), [](const auto& each) {
            return each.second.record.outcome.ended();
        }))
        take_readings();
}

void SlurmKeeper::on_stepd_exit() {
    stepd_watch_.reset();
    if (ending_)
        return;
    const size_t left = cgroup_ ? cgroup_->processes().size() : 0;
    event::about(status_.record, event::stepd_died,
                 format("the slurmstepd of {} died; killing the {} process{} that it left",
                        status_.record.label(), left, left == 1 ? "" : "es"))
        .send();
    end(Cause{State::Lost, "its slurmstepd died"}, true);
}

void SlurmKeeper::end(std::optional<Cause> cause, bool kill) {
    if (std::exchange(ending_, true))
        return;
    cause_ = std::move(cause);
    if (!kill || !cgroup_ || !cgroup_->populated())
        return finish();
    purge_.emplace(loop_, *cgroup_, [this] { finish(); });
    announce(Phase::Completing, "its last processes have been killed");
    unkillable_ = loop_.after(brief_.policy.unkillable_timeout, [this] {
        announce(Phase::Completing,
                 drain_for_unkillable(brief_.paths, status_.record, cgroup_->processes()));
    });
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

void SlurmKeeper::finish() {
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
    ended.record = Spool(brief_.paths.spool()).finish(record, ended.spooled);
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
