// The actions of step_life.
#include "base/text.h"
#include "job/events.h"
#include "job/slurm_words.h"
#include "keeper/custody.h"
#include "keeper/first_step.h"
#include "keeper/step/process_facts.h"
#include "keeper/step/step_keeper.h"
#include "spool/spool.h"

#include <algorithm>

namespace corral {
namespace {

/// Few enough that a client that is not reading still has room for the result.
constexpr int most_repeated_notices = 16;
/// How long killed processes may take before the user is told of them.
constexpr Usec usual_death = 1s;
/// What the tasks leave behind may still be writing their output, as with "exec > >(tee log)".
constexpr Usec leftovers_moment = 2s;
/// What the helper gets after the grace, for what the tasks wrote last.
constexpr Usec helpers_moment = 1s;
/// A script that requeues itself goes on to say when it is to run again.
constexpr Usec moment_after_requeue = 500ms;
/// What the space that a marker sets aside can spare, for the names of files and CPUs.
constexpr size_t spare_room = 512;

} // namespace

void StepKeeper::perform(Action action, Detail& detail) {
    switch (action) {
    case Action::TakeGo:
        return take_go(std::move(detail.go.value()));
    case Action::TakeDescriptors:
        return client_fds_.swap(detail.fds);
    case Action::AnnounceWait:
        return announce(Phase::Pending, detail.waits_for);
    case Action::HoldSuspension:
        held_suspension_ = Event::Suspend;
        return;
    case Action::DropSuspension:
        return held_suspension_.reset();
    case Action::HoldViewer:
        return held_viewer_.reset(detail.fds.at(0).release());
    case Action::Enclose:
        workload_.emplace(loop_, reaper_, brief_, go_, workload_handlers());
        make_room_for_records();
        return life_.raise(Event::Enclosed);
    case Action::Launch:
        return launch();
    case Action::StartRank:
        return start_rank(std::move(detail.start));
    case Action::AnnounceRunning:
        return announce(Phase::Running);
    case Action::SendOwedSignals:
        return send_owed_signals();
    case Action::Freeze:
        return set_suspended(true);
    case Action::Thaw:
        return set_suspended(false);
    case Action::PassViewer:
        return workload_->attach(std::move(detail.fds.at(0)));
    case Action::BlameRank:
        return blame_rank(detail);

    case Action::LookForOom:
        return look_for_oom();
    case Action::LookForExits:
        return look_for_exits();
    case Action::LookForWriters:
        return raise_if(std::ranges::none_of(leftovers(), may_have_output), Event::WritersGone);
    case Action::LookForQuiet:
        return raise_if(!workload_->any_task_running() && !workload_->tasks_populated(),
                        Event::TasksGone);
    case Action::LookForEmpty:
        return raise_if(reaper_.kill_strays().empty() && !workload_->tasks_populated(),
                        Event::Emptied);
    case Action::LookForHelpers:
        return raise_if(!workload_->helpers_running() && reaper_.kill_strays().empty(),
                        Event::HelpersGone);

    case Action::AwaitLeftovers:
        grace_ = raise_after(leftovers_moment, Event::WritersGone);
        return;
    case Action::NameLeftovers:
        return name_leftovers();
    case Action::NameDetachedSteps:
        return name_detached_steps();
    case Action::TakeCause:
        return take_cause(detail);
    case Action::Terminate:
        return terminate(detail);
    case Action::StartGrace:
        return start_grace();
    case Action::KillTasks:
        unkillable_ = raise_after(usual_death, Event::SlowToDie);
        return workload_->kill_tasks();
    case Action::HurryHelper:
        grace_ = raise_after(helpers_moment, Event::HelperLate);
        return;
    case Action::KillHelper:
        return workload_->kill_helper();
    case Action::KillServer:
        return workload_->kill_all_helpers();
    case Action::AnnounceSlow:
        unkillable_ =
            raise_after(brief_.policy.unkillable_timeout - usual_death, Event::Unkillable);
        return announce(Phase::Completing,
                        "its last processes have been killed, and are slow to die");
    case Action::DrainNode:
        return drain_node(workload_->task_processes());
    case Action::DrainForHelpers:
        return drain_node(workload_->helper_processes());
    case Action::TakeReadings:
        return take_readings();
    case Action::DismissHelpers:
        return workload_->dismiss_helpers();
    case Action::SkipReadings:
        record_ = status_.record_now();
        return;
    case Action::WriteRecord:
        return write_record();
    }
}

void StepKeeper::take_go(message::Go go) {
    go_ = std::move(go);
    status_.grant = go_.grant;
    show_in_title(status_.record);
    if (std::string& cwd = brief_.step.request.context.cwd; cwd.empty())
        status_.record.cwd = cwd = go_.identity.home;
    if (brief_.step.request.context.program_in_scratch)
        brief_.step.command[0].insert(0, go_.scratch + "/");
    announce(Phase::Starting);
}

/// The markers were written before the step's files and its tasks' CPUs were known.
void StepKeeper::make_room_for_records() const {
    const size_t files = to_json(to_value(workload_->output_files())).size();
    size_t cpus = 0;
    for (const TaskBinding& binding : go_.grant.bindings)
        cpus += binding.cpus.text().size();
    if (files + cpus <= spare_room)
        return;
    const Spool spool(brief_.paths);
    Record record = status_.record_now();
    spool.make_room(record, files + cpus);
    // The job's record names the files of its first step.
    record.id = record.id.job();
    if (status_.id().is_leader())
        spool.make_room(record, files);
}

/// The first task starts on a later turn of the loop, and so after a suspension that was held.
void StepKeeper::launch() {
    status_.progress.start = wall_now();
    status_.progress.output_files = workload_->output_files();
    countdown_.start();
    if (held_suspension_)
        life_.raise(*held_suspension_);
    if (Sweep* sweep = running_sweep(); sweep && throttle_)
        sweep->throttle(*throttle_);
    workload_->launch(std::move(client_fds_), std::move(lent_));
    workload_->attach(std::move(held_viewer_));
    escapes_.emplace(loop_, workload_->tasks(), go_.identity.uid,
                     [this](const EscapeWatch::Escape& escape) { name_escape(escape); });
}

void StepKeeper::start_rank(RankStart start) {
    std::vector<message::Signal> urgent;
    std::ranges::copy_if(owed_signals_.value(), std::back_inserter(urgent), asks_to_end);
    workload_->start_rank(std::move(start), urgent);
    if (!workload_->ranks().all_started())
        return;
    const Record started = status_.record_now();
    Spool(brief_.paths).mark_started(started);
    event::log_start(started);
}

void StepKeeper::send_owed_signals() {
    const auto owed = std::exchange(owed_signals_, std::nullopt);
    for (const message::Signal& signal : owed.value())
        if (!asks_to_end(signal))
            workload_->signal(signal);
}

void StepKeeper::set_suspended(bool suspended) {
    workload_->set_frozen(suspended);
    countdown_.set_paused(suspended);
    announce(suspended ? Phase::Suspended : Phase::Running);
}

void StepKeeper::blame_rank(Detail& failure) {
    record_.first_failed_rank = failure.rank;
    record_.reason = failure.cause.reason;
    if (brief_.step.request.kill_on_bad_exit && status_.record.ntasks > 1)
        end(std::move(failure.cause));
}

void StepKeeper::look_for_oom() {
    if (auto killed = workload_->memory_kill())
        end(std::move(killed->first), killed->second);
}

void StepKeeper::look_for_exits() {
    if (!workload_->ranks().all_started() || workload_->any_task_running())
        return;
    look_for_oom();
    // systemd signals the tasks and the keeper together, and the tasks may be reaped first.
    if (termination_pending())
        end(why_stopped(status_.record));
    life_.raise(Event::TasksExited);
}

void StepKeeper::raise_if(bool happened, Event event) {
    if (happened)
        life_.raise(event);
}

/// A sweep's feeder leaves commands behind only when it gives them up.
std::vector<pid_t> StepKeeper::leftovers() const {
    const bool any = !status_.resources.sweep && workload_->tasks_populated();
    return any ? workload_->task_processes() : std::vector<pid_t>();
}

void StepKeeper::name_leftovers() {
    if (const std::vector<pid_t> left = leftovers(); !left.empty())
        remark(format("killed {} that {} left running (\"wait\" in a script lets them finish)",
                      describe_processes(left), status_.record.title()));
}

void StepKeeper::name_detached_steps() {
    if (detached_steps_.empty())
        return;
    const size_t others = detached_steps_.size() - 1;
    remark(format("cancelling {}{}, since a detached step ends with its job (\"corral wait\" waits "
                  "for it, and \"corral submit\" makes a job of its own)",
                  detached_steps_.begin()->title(),
                  others > 0 ? format(" and {} more", others) : ""));
}

void StepKeeper::name_escape(const EscapeWatch::Escape& escape) {
    const auto& [pid, unit, is_back] = escape;
    if (is_back)
        return event::about(status_.record, event::escaped,
                            format("process {} had left {} for {}, and has been brought back", pid,
                                   status_.id().title(), unit))
            .send();
    const std::string text = format(
        "{} has left {} for {}, where the job's limits, GPUs and figures do not reach{}",
        describe_processes({pid}), status_.record.title(), printable(unit),
        unit.find("pod") == std::string::npos ? "" : " (give podman --cgroup-manager=cgroupfs)");
    event::about(status_.record, event::escaped,
                 format("process {} has left {} for {}", pid, status_.id().title(), unit))
        .send();
    remark(text);
}

/// A terminal shows what its client would.
void StepKeeper::alert(std::string text) {
    const Remark words{std::move(text), true, true};
    if (workload_)
        workload_->remark(words);
    if (client_ && !status_.pty && ++repeated_notices_ <= most_repeated_notices)
        send_or_drop(client_->socket(), Message::of(words));
}

void StepKeeper::remark(std::string text) {
    const Remark words{std::move(text)};
    workload_->remark(words);
    if (client_)
        send_or_drop(client_->socket(), Message::of(words));
}

void StepKeeper::take_cause(Detail& detail) {
    cause_ = std::move(detail.cause);
    // For a sweep, -t is each command's limit, and would be raised in vain.
    if (const auto limit = status_.record.time_limit;
        status_.resources.sweep && cause_->state == State::Timeout && limit &&
        (status_.id().is_leader() || !detail.with_job))
        cause_->reason = format("the whole sweep reached its time limit of {} (--total-time)",
                                format_duration(*limit));
    if (detail.rank)
        record_.first_failed_rank = detail.rank;
    if (!workload_)
        return;
    workload_->start_no_more(*cause_);
    // Not to the client, who has it from the record.
    Record subject = status_.record;
    if (const std::string line =
            slurm_ending_line(subject, cause_->state, cause_->grace.has_value(), wall_now());
        brief_.step.request.as_slurm && !line.empty())
        workload_->remark({line});
    subject.id = brief_.step.batch ? subject.id.job() : subject.id;
    workload_->remark(
        {format("{} {}: {}", subject.title(), name_of(cause_->state), cause_->reason), true});
}

/// Were the other steps ended only after the first, they would get a SIGTERM through their clients
/// and then one more.
void StepKeeper::terminate(const Detail& detail) {
    if (status_.id().is_leader())
        parent_.send(message::FirstStepEnding{});
    if (detail.warned && !owed_signals_)
        spared_until_ = monotonic_now() + cause_->grace.value();
    if (spared_until_)
        workload_->set_frozen(false);
    else if (cause_->state == State::Requeued && !cause_->grace && brief_.step.batch &&
             brief_.step.request.as_slurm)
        last_words_ = loop_.after(moment_after_requeue, [this] {
            if (life_.stage() == Stage::Stopping)
                workload_->terminate(true);
        });
    else
        workload_->terminate(detail.with_job || status_.id().is_leader());
}

void StepKeeper::start_grace() {
    // A helper that is still opening files has nothing to pass on.
    if (!any_task_started())
        workload_->kill_helper();
    countdown_.set_paused(false);
    grace_ = raise_after(cause_->grace.value_or(brief_.policy.kill_wait), Event::GraceOver);
    announce(Phase::Completing, cause_->reason);
}

void StepKeeper::drain_node(std::vector<pid_t> stuck) {
    if (stuck.empty())
        stuck = reaper_.kill_strays();
    announce(Phase::Completing, drain_for_unkillable(brief_.paths, status_.record, stuck));
}

void StepKeeper::take_readings() {
    unkillable_.reset();
    status_.progress.stopwatch = countdown_.stopwatch();
    Record measured = status_.record_now();
    measured.first_failed_rank = record_.first_failed_rank;
    measured.reason = record_.reason;
    measured.imposed_limits = limits_imposed_on(status_, brief_.cgroup_root);
    workload_->take_readings(measured);
    record_ = std::move(measured);
}

void StepKeeper::write_record() {
    record_.end = wall_now();
    record_.state = record_.outcome.exit_code == 0 ? State::Completed : State::Failed;
    if (cause_)
        record_.take_cause(*cause_);

    message::Ended ended{.record = {}, .by_corral = cause_.has_value()};
    ended.record = Spool(brief_.paths).finish(record_, ended.spooled);
    // The client first: should this process die in between, the job keeper repeats the record.
    Message message = Message::of(ended);
    if (client_)
        send_or_drop(client_->socket(), {message.type, message.body, {}});
    client_.reset(); // The exit would close it only after all this process's memory is freed.
    parent_.send(std::move(message));
    parent_.flush(10s);
    // An array's keeper outlives the job's slice, so only this scope makes a stop of that wait.
    if (status_.record.array_job)
        parent_.await_hang_up(10s);
    loop_.stop();
}

void StepKeeper::announce(Phase phase, std::string reason) {
    status_.progress.phase = phase;
    status_.progress.reason = std::move(reason);
    status_.progress.stopwatch = countdown_.stopwatch();
    message::Progressed news{status_.id(), status_.progress};
    parent_.send(news);
    news.progress.commands.clear(); // A client has room for only a few small messages.
    news.progress.slots.reset();
    const bool repeats =
        phase == Phase::Pending || status_.progress.stopwatch.suspended(monotonic_now()) > 0us;
    if (client_ && (!repeats || ++repeated_notices_ <= most_repeated_notices))
        send_or_drop(client_->socket(), Message::of(news));
}

} // namespace corral
