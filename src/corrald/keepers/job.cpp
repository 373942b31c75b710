#include "corrald/keepers/job.h"

#include "base/error_code.h"
#include "corrald/units/units.h"
#include "job/events.h"
#include "job/stopping.h"

namespace corral {
namespace {

/// Messages that a keeper may leave unread before its job's users are turned away.
constexpr size_t longest_backlog = 8192;
/// A job or step that is over by then costs systemd nothing more.
constexpr Usec naming_delay = 500ms;
constexpr Usec limits_delay = 10ms;

Cause refused_by_systemd(const Error& error) {
    return error.kind() == ErrorKind::Busy ? stopped_by_systemd()
                                           : Cause{State::Failed, error.what()};
}

} // namespace

Job::Job(const JobServices& services, Id id)
    : services_(services), id_(id), keeper_name_(id.text()) {
    status_.record.id = id;
}

void Job::prepare(const JobPolicy& policy) {
    policy_ = policy;
    happen(running_life::Event::Prepare);
    keeper_->send(message::Prepare{next_step_id()});
}

void Job::expect(uid_t uid) {
    if (keeper_->backlog() == 0)
        keeper_->send(message::Expect{uid});
}

void Job::launch(message::Setup setup, Fd client, Acceptance accepted) {
    status_ = setup.job;
    policy_ = setup.policy;
    const bool lacks_limits =
        stage_ == running_life::Stage::Spare && status_.grant && !status_.is_slurms();
    happen(running_life::Event::Launch);
    if (lacks_limits &&
        (status_.grant->memory || !services_.machine.hardware().every_gpu().empty())) {
        setup.job.grant.reset();
        limit_slice();
    } else if (lacks_limits) {
        // The step's own cgroup has every limit that is left, so the slice's can come later.
        setup.limited = false;
        late_limits_ = status_.grant;
    }
    setup.slice_follows = has_array_keeper();
    keeper_->send(setup, std::move(client));
    release(begin_step(std::move(setup.leader.status), std::move(accepted)));
    if (status_.grant)
        admit_steps();
}

Job::Step& Job::begin_step(Status status, Acceptance accepted) {
    if (status.resources.allocate || !status.id().is_leader())
        spare_timer_ = services_.loop.after(spare_delay, [this] {
            if (keeper_)
                keeper_->send(message::Prepare{next_step_id()});
        });
    return steps_[id_.step(steps_made_++)] = {std::move(status), std::move(accepted),
                                              std::exchange(spare_scope_, Scope::None)};
}

systemd::Unit Job::slice() {
    subject_ =
        stage_ == running_life::Stage::Spare ? id_.title() + " (spare)" : subject_of(status_);
    return units::slice(id_, subject_, keeper_name_,
                        status_.grant && !status_.is_slurms() ? &*status_.grant : nullptr,
                        services_.machine.hardware());
}

void Job::on_prepared(const message::Prepared& spare) {
    if (const auto step = steps_.find(spare.id);
        step != steps_.end() && step->second.scope == Scope::None && spare.keeper_pid > 0) {
        step->second.scope = Scope::Asked;
        return make_scope(spare.id, spare.keeper_pid);
    }
    if (spare.id != next_step_id())
        return;
    spare_scope_ = spare.keeper_pid > 0 ? Scope::Asked : Scope::None;
    if (spare.keeper_pid > 0)
        make_scope(spare.id, spare.keeper_pid);
    else if (!happen(running_life::Event::Discard))
        ++steps_made_;
}

const Status* Job::find_step(const Id& id) const {
    const auto step = steps_.find(id.step(id.step_number()));
    if (step == steps_.end())
        return nullptr;
    const Status& status = step->second.status;
    return !id.is_command() || status.progress.find_command(id.command_number()) ? &status
                                                                                 : nullptr;
}

std::vector<const Status*> Job::steps() const {
    std::vector<const Status*> all;
    all.reserve(steps_.size());
    for (const auto& [id, step] : steps_)
        all.push_back(&step.status);
    return all;
}

void Job::add_step(message::AddStep step, Fd client, Acceptance accepted) {
    if (!keeper_ || status_.progress.phase == Phase::Completing)
        fail(ErrorKind::NotFound, ErrorCode::Ending, "{} is ending", id_.title());
    if (status_.progress.phase == Phase::Suspended &&
        status_.progress.suspender == Suspender::Administrator)
        fail(ErrorKind::Busy, "an administrator has suspended {}", id_.title());
    const Verdict verdict = step.slurm      ? Verdict{step.status.grant, {}}
                            : status_.grant ? admit_steps().consider(step.status)
                                            : Verdict{{}, "its job to start"};
    if (!verdict.grant && step.request.immediate)
        fail(ErrorKind::Busy, ErrorCode::WouldWait, "cannot start at once: it would wait for {}",
             verdict.waits_for);
    keeper_->send(step, std::move(client));
    Step& added = begin_step(std::move(step.status), std::move(accepted));
    added.status.grant = verdict.grant;
    release(added);
    if (!verdict.grant)
        note_wait(added.status, verdict.waits_for);
}

void Job::admit(const Grant& grant) {
    if (!keeper_)
        return;
    status_.grant = grant;
    status_.progress.reason.clear();
    limit_slice();
    admit_steps();
}

void Job::limit_slice() {
    late_limits_.reset();
    services_.systemd.change(units::slice_limits(id_, *status_.grant, services_.machine.hardware()),
                             holding_keeper([this](const Error* error) {
                                 if (error)
                                     end(id_, refused_by_systemd(*error));
                                 else if (keeper_)
                                     keeper_->send(message::Admit{id_, *status_.grant});
                             }));
}

/// Grants what can be granted, and gives the state of the pass for one more step to join.
StepAdmission Job::admit_steps() {
    StepAdmission admission(services_.machine.hardware().topology, status_.grant.value());
    if (status_.is_slurms()) // Its steps come with their grants.
        return admission;
    std::vector<Id> waiting;
    for (const auto& [id, step] : steps_) {
        if (step.status.grant)
            admission.hold(step.status, *step.status.grant);
        else if (step.status.progress.phase == Phase::Pending)
            waiting.push_back(id);
    }
    for (const Id& id : waiting) {
        Step& step = steps_.at(id);
        try {
            const Verdict verdict = admission.consider(step.status);
            step.status.grant = verdict.grant;
            if (verdict.grant)
                release(step);
            else
                note_wait(step.status, verdict.waits_for);
        } catch (const Error& error) {
            end(id, {State::Failed, error.what()});
        }
    }
    return admission;
}

void Job::note_wait(Status& status, const std::string& waits_for) {
    const std::string reason = "waiting for " + waits_for;
    const std::string before = std::exchange(status.progress.reason, reason);
    if (before.empty())
        event::about(status.record, event::pending, format("{} is {}", status.id().title(), reason))
            .send();
    if (before != reason)
        tell(message::Explain{status.id(), reason});
}

void Job::make_scope(const Id& id, pid_t keeper) {
    const auto known = steps_.find(id);
    const std::string subject = known == steps_.end()
                                    ? id.title() + " (spare)"
                                    : known->second.subject = subject_of(known->second.status);
    std::vector<systemd::Unit> companions;
    if (id.is_leader() && has_array_keeper())
        companions.push_back(slice());
    systemd::Unit scope = units::scope(id, subject, keeper, policy_, services_.systemd.version());
    // Once the first step has ended, the keeper waits for the others by itself. Slurm's have none.
    if (id.is_leader() || status_.is_slurms())
        units::tie_to_keeper(scope, keeper_name_);
    services_.systemd.start(
        std::move(scope), std::move(companions), holding_keeper([this, id](const Error* error) {
            if (const auto found = steps_.find(id); found != steps_.end()) {
                if (error)
                    return end(id, refused_by_systemd(*error));
                found->second.scope = Scope::Made;
                release(found->second);
            } else if (id == next_step_id() && keeper_) {
                spare_scope_ = error ? Scope::None : Scope::Made;
                if (!error)
                    keeper_->send(message::Enter{id, services_.machine.cgroup_root()});
            }
        }));
}

void Job::release(const Step& step) {
    if (step.scope == Scope::Made && step.status.grant && keeper_)
        keeper_->send(message::Admit{step.status.id(), *step.status.grant});
}

void Job::tell(const message::Command& command) {
    if (keeper_)
        keeper_->send(message::write_command(command));
}

void Job::end(const Id& id, const Cause& cause) {
    tell(message::End{id, cause});
    (id.is_step() ? steps_.at(id).status : status_).progress.phase = Phase::Completing;
}

void Job::send(const message::Command& command, Fd attachment) {
    if (!keeper_)
        fail(ErrorKind::Busy, "{} has lost its keeper, and is being ended", id_.title());
    if (keeper_->backlog() > longest_backlog)
        fail(ErrorKind::Busy, "the keeper of {} is not keeping up; try again later", id_.title());
    keeper_->send(message::write_command(command, std::move(attachment)));
    if (const auto* order = std::get_if<message::Suspend>(&command); order && !order->suspended)
        for (const auto& [id, step] : steps_)
            if (step.status.progress.frozen && order->id.covers(id))
                thaw(id);
    const auto* update = std::get_if<message::Update>(&command);
    if (!update)
        return;
    if (!update->id.is_step())
        update->apply(status_.record);
    if (const auto step = steps_.find(update->id.is_step() ? update->id : id_.step(0));
        step != steps_.end())
        update->apply(step->second.status.record);
}

void Job::on_message(const Message& message) {
    if (const auto news = message.as<message::Progressed>())
        on_progress(*news);
    else if (const auto added = message.as<message::Added>())
        on_added(*added);
    else if (const auto spare = message.as<message::Prepared>())
        on_prepared(*spare);
    else if (const auto described = message.as<message::Described>())
        on_described(*described);
    else if (const auto sweep = message.as<message::CommandsEnded>())
        services_.history.file_commands(sweep->id);
    else if (auto ended = message.as<message::Ended>())
        on_ended(std::move(*ended));
    else if (auto snapshot = stage_ == running_life::Stage::Asking ? message.as<message::Snapshot>()
                                                                   : std::nullopt)
        on_snapshot(std::move(*snapshot));
}

void Job::on_snapshot(message::Snapshot snapshot) {
    happen(snapshot.job ? running_life::Event::Answered : running_life::Event::Silence);
    if (!snapshot.job)
        return;
    status_ = std::move(*snapshot.job);
    policy_ = snapshot.policy;
    steps_made_ = snapshot.steps_made;
    services_.changed(status_);
    std::set<Id> alive{id_};
    for (Status& status : snapshot.steps) {
        const Step& step =
            steps_[status.id()] = {status, {}, status.grant ? Scope::Made : Scope::Asked};
        alive.insert(status.id());
        if (!status_.grant) // The last daemon gave it a part of what the job never got.
            steps_[status.id()].status.grant.reset();
        else if (status_.is_slurms() && !status.grant)
            steps_[status.id()].status.grant = status_.grant;
        services_.changed(step.status);
        if (step.scope == Scope::Asked)
            make_scope(status.id(), status.keeper_pid);
        if (status.resources.sweep)
            services_.history.file_commands(status.id());
    }
    if (snapshot.spare)
        on_prepared(*snapshot.spare);
    if (!snapshot.limited && status_.grant)
        limit_slice();
    services_.history.reconcile(id_, steps_made_, std::move(alive));
    if (status_.grant)
        admit_steps();
    services_.reconsider();
}

void Job::on_added(const message::Added& added) {
    const auto found = steps_.find(added.id);
    if (found == steps_.end() || !found->second.accepted)
        return;
    const Acceptance accepted = std::exchange(found->second.accepted, {});
    if (added.refusal) {
        steps_.erase(found);
        const Error error(ErrorKind::Failed, *added.refusal);
        accepted(added.id, &error);
    } else {
        Status& step = found->second.status;
        step.keeper_pid = added.keeper_pid;
        accepted(added.id, nullptr);
        if (found->second.scope == Scope::None) {
            found->second.scope = Scope::Asked;
            make_scope(added.id, added.keeper_pid);
        }
        if (added.id.is_leader())
            services_.changed(status_);
        services_.changed(step);
    }
    if (status_.grant && added.refusal)
        admit_steps();
}

void Job::on_progress(const message::Progressed& news) {
    const auto step = steps_.find(news.id);
    if (news.id != id_ && step == steps_.end())
        return;
    Status& status = news.id == id_ ? status_ : step->second.status;
    if (news.progress.start && !status.progress.start)
        services_.history.secure_marker(news.id);
    const bool had_commands = !status.progress.commands.empty();
    status.progress = news.progress;
    if (news.progress.frozen && news.progress.phase == Phase::Completing)
        thaw(news.id);
    if (had_commands) // Some may be among those that are waited for.
        report_end(news.id.command(0), State::Completed);
    name_units_soon();
    if (late_limits_ && !limits_timer_ && news.id.is_step() &&
        news.progress.phase == Phase::Running)
        limits_timer_ = services_.loop.after(limits_delay, [this] {
            if (late_limits_ && keeper_ && status_.progress.phase != Phase::Completing)
                limit_slice();
        });
    services_.changed(status);
    if (news.progress.phase == Phase::Completing)
        services_.reconsider();
}

void Job::on_described(const message::Described& news) {
    status_.record = news.job.record;
    status_.grant = news.job.grant;
    status_.progress.parts = news.job.progress.parts;
    for (auto& [id, step] : steps_)
        step.status.record.join_slurm_job(status_.record);
    name_units_soon();
}

/// The slice first, since a scope cannot be thawed within a slice that is frozen.
void Job::thaw(const Id& step) {
    services_.systemd.thaw(id_.unit(), holding_keeper([this, step](const Error*) {
                               services_.systemd.thaw(step.unit(), [](const Error*) {});
                           }));
}

std::string Job::subject_of(const Status& status) const {
    return units::subject_of(status.record, services_.users.name_of(status.record.uid));
}

void Job::name_units_soon() {
    if (!naming_timer_)
        naming_timer_ = services_.loop.after(naming_delay, [this] { name_units(); });
}

/// They may have been made as spares, or before the user's name or Slurm's id was known.
void Job::name_units() {
    naming_timer_.reset();
    if (!keeper_ || status_.progress.phase == Phase::Completing)
        return;
    const auto rename = [this](const Status& status, std::string& subject) {
        if (const std::string now = subject_of(status); std::exchange(subject, now) != now)
            services_.systemd.change(units::description(status.id(), now),
                                     holding_keeper([](const Error*) {}));
    };
    rename(status_, subject_);
    for (auto& [id, step] : steps_)
        if (step.scope == Scope::Made)
            rename(step.status, step.subject);
}

void Job::on_ended(message::Ended ended) {
    const Id id = ended.record.id;
    const State state = ended.record.state;
    services_.history.file(id,
                           ended.spooled ? std::nullopt : std::optional(std::move(ended.record)));
    steps_.erase(id);
    if (id.is_leader() && !status_.is_slurms())
        status_.progress.phase = Phase::Completing;
    reusable_ = reusable_ && (id != id_ || ended.serves_again);
    if (id == id_)
        happen(running_life::Event::Ended);
    else if (status_.grant)
        admit_steps();
    report_end(id, state);
}

void Job::report_end(const Id& id, State state) const {
    services_.ended(id, status_.record.element(), state);
}

} // namespace corral
