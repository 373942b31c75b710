#include "node/job.h"

#include "job/events.h"
#include "node/units.h"

#include <unistd.h>

#include <climits>

namespace corral {
namespace {

/// Letters that a keeper may leave unread before its job's users are turned away.
constexpr size_t longest_backlog = 8192;

std::string socket_path(const Paths& paths, const Id& job) {
    return paths.keeper_sockets() + "/" + job.text();
}

} // namespace

Job::Job(const JobServices& services, Id id) : services_(services), id_(id) {
    status_.record.id = id;
}

void Job::launch(message::Setup setup, Fd client, Acceptance accepted) {
    const std::string path = socket_path(services_.paths, id_);
    Fd listener = listen_at(path);
    Fd socket = connect_to(path);
    check(socket.get(), "cannot connect to {}", path);
    connect(std::move(socket));

    known_ = true;
    status_ = setup.job;
    policy_ = setup.policy;
    steps_[id_.step(steps_made_++)] = {setup.leader.status, std::move(accepted)};
    keeper_->send(setup, std::move(client));
    services_.systemd.start(units::keeper(id_, policy_, services_.mode, std::move(listener)),
                            {units::slice(status_, services_.machine.hardware())},
                            while_alive([this](const Error* error) {
                                if (!error || !keeper_)
                                    return;
                                on_added({id_.step(0), 0, error->what()});
                                on_silence();
                            }));
}

void Job::adopt() {
    if (Fd socket = connect_to(socket_path(services_.paths, id_)))
        connect(std::move(socket));
    else
        on_silence();
}

void Job::connect(Fd socket) {
    keeper_.emplace(
        services_.loop, std::move(socket), [this](const Letter& letter) { on_letter(letter); },
        [this] { on_silence(); });
}

systemd::Manager::Done Job::while_alive(systemd::Manager::Done done) {
    return [weak = weak_from_this(), run = std::move(done)](const Error* error) {
        if (const auto self = weak.lock(); self && !self->over_)
            run(error);
    };
}

const Status* Job::find_step(const Id& id) const {
    const auto step = steps_.find(id);
    return step == steps_.end() ? nullptr : &step->second.status;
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
        fail(ErrorKind::NotFound, "{} is ending", id_.title());
    const Verdict verdict =
        status_.grant ? admit_steps().consider(step.status) : Verdict{{}, "its job to start"};
    if (!verdict.grant && step.request.immediate)
        fail(ErrorKind::Busy, "cannot start at once: it would wait for {}", verdict.waits_for);
    keeper_->send(step, std::move(client));
    Step& added = steps_[id_.step(steps_made_++)] = {std::move(step.status), std::move(accepted)};
    added.status.grant = verdict.grant;
    if (!verdict.grant)
        note_wait(added.status, verdict.waits_for);
}

void Job::decide(const Verdict& verdict) {
    if (!verdict.grant)
        return note_wait(status_, verdict.waits_for);
    status_.grant = verdict.grant;
    status_.progress.reason.clear();
    services_.systemd.change(units::slice_limits(id_, *status_.grant, services_.machine.hardware()),
                             while_alive([this](const Error* error) {
                                 if (error)
                                     end(id_, error->what());
                                 else if (keeper_)
                                     keeper_->send(message::Admit{id_, *status_.grant});
                             }));
    admit_steps();
}

/// Grants what can be granted, and gives the state of the pass for one more step to join.
StepAdmission Job::admit_steps() {
    StepAdmission admission(services_.machine.hardware().topology, status_.grant.value());
    for (const auto& [id, step] : steps_)
        if (step.status.grant)
            admission.hold(step.status);
    for (auto& [id, step] : steps_) {
        if (step.status.grant || step.status.progress.phase != Phase::Pending)
            continue;
        try {
            const Verdict verdict = admission.consider(step.status);
            step.status.grant = verdict.grant;
            if (verdict.grant)
                release(step);
            else
                note_wait(step.status, verdict.waits_for);
        } catch (const Error& error) {
            end(id, error.what());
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
    if (before != reason && keeper_)
        keeper_->send(message::Control{.id = status.id(), .waits_for = reason});
}

void Job::make_scope(const Status& step) {
    services_.systemd.start(units::scope(step, policy_), {},
                            while_alive([this, id = step.id()](const Error* error) {
                                const auto found = steps_.find(id);
                                if (found == steps_.end())
                                    return;
                                if (error)
                                    return end(id, error->what());
                                found->second.in_scope = true;
                                release(found->second);
                            }));
}

void Job::release(const Step& step) {
    if (step.in_scope && step.status.grant && keeper_)
        keeper_->send(message::Admit{step.status.id(), *step.status.grant});
}

void Job::end(const Id& id, const std::string& reason) {
    if (keeper_)
        keeper_->send(message::Control{.id = id, .end = Cause{State::Failed, reason}});
    (id.is_step() ? steps_.at(id).status : status_).progress.phase = Phase::Completing;
}

void Job::control(const message::Control& control, Fd attachment) {
    if (!keeper_)
        fail(ErrorKind::Busy, "{} has lost its keeper, and is being ended", id_.title());
    if (keeper_->backlog() > longest_backlog)
        fail(ErrorKind::Busy, "the keeper of {} is not keeping up; try again later", id_.title());
    keeper_->send(control, std::move(attachment));
    if (!control.id.is_step())
        control.update(status_.record);
    if (const auto step = steps_.find(control.id.is_step() ? control.id : id_.step(0));
        step != steps_.end())
        control.update(step->second.status.record);
}

void Job::on_letter(const Letter& letter) {
    const auto self = shared_from_this();
    if (const auto news = letter.as<message::Progressed>())
        on_progress(*news);
    else if (const auto added = letter.as<message::Added>())
        on_added(*added);
    else if (auto ended = letter.as<message::Ended>())
        on_ended(std::move(*ended));
    else if (auto snapshot = known_ ? std::nullopt : letter.as<message::Snapshot>())
        on_snapshot(std::move(*snapshot));
}

void Job::on_snapshot(message::Snapshot snapshot) {
    if (!snapshot.job)
        return on_silence();
    known_ = true;
    status_ = std::move(*snapshot.job);
    policy_ = snapshot.policy;
    steps_made_ = snapshot.steps_made;
    services_.observer.changed(status_);
    std::set<Id> alive{id_};
    for (Status& status : snapshot.steps) {
        const Step& step = steps_[status.id()] = {status, {}, status.grant.has_value()};
        alive.insert(status.id());
        services_.observer.changed(step.status);
        if (!step.in_scope)
            make_scope(step.status);
    }
    services_.archivist.sweep(id_, steps_made_, std::move(alive));
    if (status_.grant)
        admit_steps();
    services_.reconsider(id_);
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
        make_scope(step);
        accepted(added.id, nullptr);
        if (added.id.is_leader())
            services_.observer.changed(status_);
        services_.observer.changed(step);
    }
    if (status_.grant && (added.refusal || added.id.is_leader()))
        admit_steps();
}

void Job::on_progress(const message::Progressed& news) {
    const auto step = steps_.find(news.id);
    if (news.id != id_ && step == steps_.end())
        return;
    Status& status = news.id == id_ ? status_ : step->second.status;
    if (news.progress.start && !status.progress.start)
        services_.archivist.secure_marker(news.id);
    status.progress = news.progress;
    services_.observer.changed(status);
    if (news.progress.phase == Phase::Completing)
        services_.reconsider(id_);
}

void Job::on_ended(message::Ended ended) {
    const Id id = ended.record.id;
    const State state = ended.record.state;
    services_.archivist.file(id,
                             ended.spooled ? std::nullopt : std::optional(std::move(ended.record)));
    steps_.erase(id);
    if (id.is_leader())
        status_.progress.phase = Phase::Completing;
    if (id == id_) {
        over_ = true;
        keeper_.reset();
        unlink(socket_path(services_.paths, id_).c_str());
        services_.reconsider(id_);
    } else if (status_.grant) {
        admit_steps();
    }
    services_.observer.ended(id, state);
}

/// The keeper is gone without having ended the job. Its resources stay taken until it is empty.
void Job::on_silence() {
    keeper_.reset();
    status_.progress.phase = Phase::Completing;
    status_.progress.reason = "its keeper died";
    for (const Status* step : steps())
        on_added({step->id(), 0,
                  format("the keeper of {} died (see \"journalctl -u {}\")", id_.title(),
                         id_.keeper_unit())});
    // The slice stops after its keeper's unit, and so after the epilog.
    services_.systemd.stop(id_.unit(), while_alive([this](const Error*) {
                               remains_ = Cgroup::open(id_.cgroup(services_.machine.cgroup_root()));
                               if (remains_)
                                   population_.emplace(services_.loop, *remains_, "cgroup.events",
                                                       [this] { finish_lost(); });
                               finish_lost();
                           }));
    services_.reconsider(id_);
}

void Job::finish_lost() {
    const auto self = shared_from_this();
    over_ = !remains_ || !remains_->populated();
    if (over_) {
        population_.reset();
        unlink(socket_path(services_.paths, id_).c_str());
        services_.archivist.sweep(id_, INT_MAX, {});
    }
    services_.reconsider(id_);
    if (!over_)
        return;
    for (const auto& [id, step] : std::exchange(steps_, {}))
        services_.observer.ended(id, State::Lost);
    services_.observer.ended(id_, State::Lost);
}

} // namespace corral
