#include "keeper/job/kept_step.h"

#include "job/events.h"
#include "job/signal_names.h"
#include "job/stopping.h"
#include "keeper/custody.h"
#include "keeper/roll_call.h"
#include "keeper/slurm/messages.h"
#include "spool/spool.h"

#include <sys/wait.h>

#include <csignal>

namespace corral {
namespace {

/// Beyond the grace, for the step's keeper to kill the tasks itself.
constexpr Usec keepers_turn = 2s;
/// A step that ends within this time is spared the watch on its scope.
constexpr Usec too_short_to_watch = 20ms;

/// A keeper has this long to answer, and then as long to die.
Usec patience_with_keeper(Usec unkillable_timeout) {
    return std::max<Usec>(unkillable_timeout / 2, 3s);
}

} // namespace

KeptStep::KeptStep(EventLoop& loop, Reaper& reaper, const Paths& paths, StepProcess keeper,
                   const message::Brief& brief, Fd client, Handlers handlers)
    : status(brief.step.status), detached(brief.step.request.detach), loop_(loop), reaper_(reaper),
      paths_(paths), kill_wait_(brief.policy.kill_wait),
      unkillable_timeout_(brief.policy.unkillable_timeout),
      scope_(status.id().cgroup(brief.cgroup_root)), client_(std::move(client)),
      handlers_(std::move(handlers)),
      life_(Stage::Held, [this](Action action, const Detail& job) { perform(action, job); }),
      keeper_(
          loop, std::move(keeper.socket),
          [this](Message message) { on_message(std::move(message)); },
          [this] { raise_and_report(Event::SocketClosed); }) {
    // A step of Slurm's comes with a grant, but only Admit says that its scope has been made.
    status.grant.reset();
    status.keeper_pid = keeper.pid;
    reaper.expect(keeper.pid, Reaper::Kind::Own,
                  [this](const Exit& exit) { on_keeper_exit(exit); });
}

void KeptStep::admit(const Grant& grant) {
    status.grant = grant;
    life_.raise(Event::Admit);
}

void KeptStep::obey(const message::Command& command, Fd attachment) {
    if (const auto* update = std::get_if<message::Update>(&command))
        update->apply(status.record);
    if (const auto* order = std::get_if<message::Suspend>(&command)) {
        suspender = order->suspended ? std::max(suspender, order->by) : std::nullopt;
        if (is_aside_)
            return;
    }
    keeper_.send(message::write_command(command, std::move(attachment)));
    if (!std::holds_alternative<message::End>(command) || message::target_of(command).is_command())
        return;
    if (!ending_)
        kill_wait_ =
            std::max(kill_wait_, std::get<message::End>(command).cause.grace.value_or(0us));
    life_.raise(Event::End);
    // Which has the daemon thaw it.
    if (!std::exchange(ending_, true) && status.progress.frozen) {
        status.progress.phase = Phase::Completing;
        handlers_.progressed();
    }
}

void KeptStep::set_aside(bool aside) {
    is_aside_ = aside;
    keeper_.send(message::Suspend{status.id(), aside || suspender});
}

void KeptStep::describe_job(const message::Described& news) {
    const Value before = to_value(status.record);
    status.record.join_slurm_job(news.job.record);
    if (to_value(status.record) != before)
        keeper_.send(news);
}

void KeptStep::raise_and_report(Event event) {
    life_.raise(event);
    if (life_.stage() != Stage::Done)
        return;
    // Neither may be a part of this object, which the call destroys.
    const auto tell = std::move(handlers_.ended);
    const message::Ended ended = std::move(ended_);
    tell(ended);
}

void KeptStep::on_processes_changed() {
    // Raising it would copy a page for each of the job's steps, after each fork.
    if (react(life_.stage(), Event::ProcessesChanged).differs_from(life_.stage()))
        raise_and_report(Event::ProcessesChanged);
}

void KeptStep::on_message(Message message) {
    if (auto news = message.as<message::Progressed>()) {
        on_progress(std::move(news->progress));
    } else if (message.as<message::CommandsEnded>()) {
        handlers_.commands_ended();
    } else if (message.as<message::FirstStepEnding>()) {
        handlers_.first_step_ending();
    } else if (auto metered = message.as<message::Metered>()) {
        handlers_.metered(std::move(metered->opening), message.take_fd());
    } else if (message.as<message::Present>()) {
        life_.raise(Event::Answered);
    } else if (auto ended = message.as<message::Ended>()) {
        ended_ = std::move(*ended);
        raise_and_report(Event::Reported);
    }
}

void KeptStep::on_progress(Progress progress) {
    status.progress = std::move(progress);
    if (!youth_ && status.progress.start && !status.is_slurms())
        youth_ = loop_.after(too_short_to_watch, [this] { watch_for_freeze(); });
    handlers_.progressed();
}

void KeptStep::watch_for_freeze() {
    unit_ = Cgroup::open(scope_);
    if (!unit_)
        return;
    unit_events_.emplace(loop_, *unit_, "cgroup.events", [this] { look_for_freeze(); });
    look_for_freeze();
}

/// The step's keeper is frozen too, so this one speaks for it until it does so again itself.
void KeptStep::look_for_freeze() {
    Progress& progress = status.progress;
    if (progress.frozen || unit_->number("cgroup.events", "frozen") != 1)
        return;
    const Usec now = monotonic_now();
    keeper_.send(message::WasFrozen{now});
    progress.frozen = true;
    progress.stopwatch.paused_since = progress.stopwatch.paused_since.value_or(now);
    if (progress.phase != Phase::Completing) {
        progress.phase = ending_ ? Phase::Completing : Phase::Suspended;
        progress.reason = "its unit is frozen";
    }
    handlers_.progressed();
}

void KeptStep::on_keeper_exit(const Exit& exit) {
    if (keepers_fate_.empty())
        keepers_fate_ = describe_wait_status(exit.status);
    was_stopped_blank_ = WIFSIGNALED(exit.status) && WTERMSIG(exit.status) == SIGTERM;
    // A task that was frozen or stopped just after its clone still holds the keeper's end.
    keeper_.expect_no_more();
    life_.raise(Event::KeeperExited);
}

void KeptStep::perform(Action action, const Detail& job) {
    switch (action) {
    case Action::SendGo:
        return keeper_.send(
            message::Go{*status.grant, job->job_grant, job->user, job->site.scratch()});
    case Action::AwaitGrace:
        return raise_after(kill_wait_ + keepers_turn, Event::Overdue);
    case Action::AwaitKeeper:
        return raise_after(patience_with_keeper(unkillable_timeout_), Event::Overdue);
    case Action::CallKeeper:
        return keeper_.send(message::RollCall{});
    case Action::KillKeeper:
        return kill_keeper();
    case Action::KillTasks:
        return kill_tasks();
    case Action::KillHelpers:
        if (const auto helpers = Cgroup::open(scope_ + "/helper"))
            helpers->kill();
        return;
    case Action::AwaitDeaths:
        return raise_after(unkillable_timeout_, Event::Unkillable);
    case Action::LookForEmpty:
        // The keeper's orphans are ours now, those that left the cgroup too.
        if (reaper_.kill_strays().empty() && !(tasks_ && tasks_->populated()))
            life_.raise(Event::Emptied);
        return;
    case Action::DrainNode:
        return drain_node();
    case Action::ForgetKeeper:
        // It has nothing left to do but exit, and the client need not wait for that.
        return reaper_.expect(status.keeper_pid, Reaper::Kind::Own, [](const Exit&) {});
    case Action::WriteLostRecord:
        return write_lost_record();
    }
}

void KeptStep::raise_after(Usec delay, Event event) {
    deadline_ = loop_.after(delay, [this, event] { life_.raise(event); });
}

/// It has not been reaped, so the PID is still its own.
void KeptStep::kill_keeper() {
    keepers_fate_ = "stopped answering, and was killed";
    kill(status.keeper_pid, SIGKILL);
    raise_after(patience_with_keeper(unkillable_timeout_), Event::Unkillable);
}

/// Not the whole scope: the keeper may be dumping core in it.
void KeptStep::kill_tasks() {
    purge_.reset();
    tasks_ = Cgroup::open(scope_ + "/tasks");
    if (tasks_) {
        last_usage_ = read_usage(*tasks_); // systemd removes the cgroup once it is empty.
        purge_.emplace(loop_, *tasks_, [this] { on_processes_changed(); });
    }
}

void KeptStep::drain_node() {
    const auto scope = Cgroup::open(scope_);
    std::vector<pid_t> stuck = scope ? scope->processes() : std::vector<pid_t>();
    if (stuck.empty())
        stuck = life_.stage() == Stage::Orphaned ? reaper_.kill_strays()
                                                 : std::vector{status.keeper_pid};
    status.progress.phase = Phase::Completing;
    status.progress.reason = drain_for_unkillable(paths_, status.record, stuck);
    handlers_.progressed();
}

void KeptStep::write_lost_record() {
    if (!was_stopped_blank_)
        event::about(status.record, event::keeper_died,
                     format("the keeper of {} {}; what was in its scope has been killed",
                            status.record.title(), keepers_fate_))
            .send();
    Record record = status.record_now();
    record.usage = last_usage_;
    record.end = wall_now();
    record.take_cause(was_stopped_blank_ ? stopped_by_systemd()
                                         : Cause{State::Lost, "its step keeper " + keepers_fate_});
    ended_.by_corral = true;
    ended_.record = Spool(paths_).finish(record, ended_.spooled);
    if (client_)
        send_or_drop(client_.get(), Message::of(ended_));
}

} // namespace corral
