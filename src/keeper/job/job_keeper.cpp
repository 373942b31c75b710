#include "keeper/job/job_keeper.h"

#include "keeper/custody.h"
#include "keeper/job/batch_script.h"
#include "keeper/step/usage_probe.h"
#include "spool/spool.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace corral {

JobKeeper::JobKeeper(const Paths& paths, Fd listener)
    : paths_(paths), reaper_(loop_,
                             [this] {
                                 for (auto step = steps_.begin(); step != steps_.end();)
                                     (step++)->second.settle(); // Which may erase that step.
                             }),
      terminate_(loop_.on_signal(SIGTERM, [this] { end(stopped_by_systemd()); })),
      listener_(std::move(listener)),
      listening_(loop_.on_io(listener_.get(), EPOLLIN, [this] { accept_daemon(); })) {}

void JobKeeper::run() {
    // Nobody is waiting if systemd has started this unit anew, on behalf of a late scope.
    accept_daemon();
    if (daemon_)
        loop_.run();
}

void JobKeeper::accept_daemon() {
    Fd socket = accept_from(listener_.get());
    if (!socket)
        return;
    // One at a time, so that the next daemon's snapshot holds all that the last one said.
    listening_.set_events(0);
    daemon_.emplace(
        loop_, std::move(socket), [this](Letter letter) { on_letter(std::move(letter)); },
        [this] {
            daemon_.reset();
            listening_.set_events(EPOLLIN);
            if (stage_ == Stage::Blank || stage_ == Stage::Done)
                loop_.stop();
        });
    message::Snapshot snapshot{{}, {}, policy_, steps_made_, {}, limited_};
    if (spare_)
        snapshot.spare = {spare_->first, spare_->second.pid};
    if (stage_ != Stage::Blank)
        snapshot.job = job_;
    for (const auto& [id, step] : steps_)
        snapshot.steps.push_back(step.status);
    daemon_->send(snapshot);
}

void JobKeeper::on_letter(Letter letter) {
    if (const auto prepare = letter.as<message::Prepare>()) {
        make_spare(prepare->id);
    } else if (const auto enter = letter.as<message::Enter>()) {
        if (spare_ && spare_->first == enter->id)
            send_or_drop(spare_->second.socket.get(), std::move(letter));
    } else if (stage_ == Stage::Blank) {
        if (auto setup = letter.as<message::Setup>()) {
            letter.body = {}; // It may hold a large script.
            set_up(std::move(*setup), letter.take_fd());
        } else if (const auto likely = letter.as<message::Expect>();
                   likely && !identities_.busy()) {
            expect(likely->uid);
        }
    } else if (auto step = letter.as<message::AddStep>()) {
        add_step(std::move(*step), letter.take_fd());
    } else if (const auto admission = letter.as<message::Admit>()) {
        admit(*admission);
    } else if (const auto order = message::read_command(letter)) {
        obey(*order, letter.take_fd());
    }
}

/// The answer is not kept for a later request, since a user's groups may change.
void JobKeeper::expect(uid_t uid) {
    identities_.forget();
    identities_.look_up(uid, [](const Identity*, const std::string&) {});
    expectation_ = loop_.after(1s, [this] { identities_.forget(); });
}

void JobKeeper::set_up(message::Setup setup, Fd client) {
    expectation_.reset();
    limited_ = setup.limited;
    job_ = std::move(setup.job);
    policy_ = setup.policy;
    warning_ = setup.warning;
    cgroup_root_ = setup.cgroup_root;
    countdown_.emplace(
        loop_, warning_, [this] { warn(); }, [this](const Cause& cause) { end(cause); });
    countdown_->set_limit(job_.record.time_limit);
    const Id leader = setup.leader.status.id();
    try {
        if (job_.is_slurms())
            hasten_moves();
        script_ = take_script(setup.leader, policy_);
        Spool(paths_.spool()).mark(job_.record);
        stage_ = Stage::Waiting;
        add_step(std::move(setup.leader), std::move(client), setup.from_queue);
        if (steps_.empty())
            Spool(paths_.spool()).remove(job_.id());
    } catch (const Error& error) {
        tell_daemon(message::Added{leader, 0, error.what()});
    }
    if (steps_.empty())
        loop_.stop();
}

/// After a quiet time, the first move between cgroups waits for an RCU grace period, and those that
/// follow it closely do not. So while slurmstepd gets ready to fork its tasks, this process is
/// moved to where it is; by a child, since some kernels skip the wait when a process moves itself.
void JobKeeper::hasten_moves() {
    const auto move = [this, keeper = getpid()] {
        prctl(PR_SET_PDEATHSIG, SIGKILL); // So that the PID cannot have become another's.
        if (getppid() == keeper)
            Directory(cgroup_root_ + "/" + job_.id().keeper_unit())
                .write("cgroup.procs", std::to_string(keeper));
    };
    hastening_.emplace(loop_, reaper_, 5s, move, [](const Errand::Result&) {});
}

void JobKeeper::make_spare(const Id& id) {
    if (spare_ || stage_ >= Stage::Ending || id.step_number() < steps_made_)
        return;
    try {
        const pid_t pid = spare_.emplace(id, fork_step_keeper(paths_)).second.pid;
        reaper_.expect(pid, Reaper::Kind::Own, [this, id](const Exit&) {
            if (!spare_ || spare_->first != id)
                return;
            spare_.reset();
            steps_made_ = id.step_number() + 1;
            tell_daemon(message::Prepared{id});
        });
        tell_daemon(message::Prepared{id, pid});
    } catch (const Error&) { // The step will fork its own, or say why it cannot.
    }
}

StepProcess JobKeeper::take_keeper(const Id& id) {
    if (id.step_number() < std::exchange(steps_made_, std::max(steps_made_, id.step_number() + 1)))
        fail(ErrorKind::Failed, "the keeper that was ready for {} has died", id.title());
    auto spare = std::exchange(spare_, std::nullopt);
    if (stage_ >= Stage::Ending)
        fail(ErrorKind::NotFound, "{} is ending", job_.id().title());
    return spare && spare->first == id ? std::move(spare->second) : fork_step_keeper(paths_);
}

void JobKeeper::add_step(message::AddStep step, Fd client, bool durably) {
    const Id id = step.status.id();
    const uid_t uid = step.status.record.uid;
    try {
        StepProcess keeper = take_keeper(id);
        const Spool spool(paths_.spool());
        spool.mark(step.status.record);
        if (durably)
            spool.secure({job_.id(), id});
        const auto added = steps_.try_emplace(
            id, loop_, reaper_, paths_, std::move(keeper),
            message::Brief{policy_, cgroup_root_, std::move(step)}, std::move(client),
            KeptStep::Handlers{[this, id] { on_step_progress(id); },
                               [this, id] { tell_daemon(message::CommandsEnded{id}); },
                               [this](message::Ended ended) { on_step_end(std::move(ended)); }});
        tell_daemon(message::Added{id, added.first->second.status.keeper_pid});
    } catch (const Error& error) {
        return tell_daemon(message::Added{id, 0, error.what()});
    }
    identities_.look_up(uid, [this, id](const Identity* identity, const std::string& failure) {
        on_identity(id, identity, failure);
    });
}

void JobKeeper::on_identity(const Id& id, const Identity* identity, const std::string& failure) {
    if (!identity)
        return obey(message::End{id, {State::Failed, failure}});
    obey(message::Update{.id = id.is_leader() ? id.job() : id, .user = identity->name});
    advance();
}

/// Cancels in the name of whoever asked; or by their uid, if NSS takes more than a moment.
void JobKeeper::cancel(const Id& id, uid_t by) {
    const auto in_the_name_of = [this, id](const std::string& name) {
        obey(message::End{id, {State::Cancelled, "it was cancelled by " + name, name}});
    };
    const std::string number = std::to_string(by);
    if (!identities_.known(by))
        cancel_deadlines_[id] = loop_.after(1s, [=] { in_the_name_of(number); });
    identities_.look_up(by, [=](const Identity* identity, const std::string&) {
        in_the_name_of(identity ? identity->name : number);
    });
}

void JobKeeper::admit(const message::Admit& admit) {
    if (const auto step = steps_.find(admit.id); step != steps_.end())
        step->second.status.grant = admit.grant;
    else if (admit.id == job_.id())
        job_.grant = admit.grant;
    limited_ = limited_ || admit.id == job_.id();
    advance();
}

void JobKeeper::obey(const message::Command& command, Fd attachment) {
    const Id& target = message::target_of(command);
    const bool whole_job = !target.is_step();
    const auto* update = std::get_if<message::Update>(&command);
    if (const auto* order = std::get_if<message::Cancel>(&command))
        return cancel(target, order->by);
    if (const auto* order = std::get_if<message::End>(&command); order && whole_job)
        return end(order->cause);
    if (update && whole_job) {
        update->apply(job_.record);
        countdown_->set_limit(job_.record.time_limit);
    }
    // The first step shares the job's name, limit and wait. Suspension is for all steps, and a
    // signal for all that have their resources.
    const Id named = whole_job ? target.step(0) : target;
    for (auto& [id, step] : steps_) {
        if (id == named || (whole_job && (std::holds_alternative<message::Suspend>(command) ||
                                          (std::holds_alternative<message::Signal>(command) &&
                                           step.status.grant)))) {
            if (update)
                update->apply(step.status.record);
            step.send(message::write_command(command, std::exchange(attachment, {})));
        }
    }
}

void JobKeeper::advance() {
    if (stage_ == Stage::Waiting && job_.grant && identities_.known(job_.record.uid))
        return prepare();
    for (auto& [id, step] : steps_) {
        const Identity* identity = identities_.known(step.status.record.uid);
        if (stage_ == Stage::Running && !step.released && step.status.grant && identity) {
            step.released = true;
            step.send(Letter::of(
                message::Go{*step.status.grant, *job_.grant, *identity, site_->scratch()}));
        }
    }
    if (stage_ == Stage::Ending && steps_.empty() && !(site_ && site_->busy()))
        clean_up();
    // Waiting for the job's own end spares the client's next command a race, but hooks can be slow.
    if (site_ && site_->busy())
        leader_client_.reset();
}

void JobKeeper::prepare() {
    stage_ = Stage::Preparing;
    site_.emplace(loop_, reaper_, paths_,
                  JobSite::Facts{1, job_.record_now(), policy_, *identities_.known(job_.record.uid),
                                 cgroup_root_});
    site_->prepare(std::move(script_), [this](const std::string& failure) {
        if (!failure.empty()) {
            end({State::Failed, failure});
        } else if (stage_ == Stage::Preparing) {
            stage_ = Stage::Running;
            job_.progress.start = wall_now();
            countdown_->start();
            // Slurm's tasks need not be in the slice, so the step's keeper has that account.
            if (!job_.is_slurms())
                energy_ = open_energy_account(paths_, job_.record, *job_.grant,
                                              job_.id().cgroup(cgroup_root_));
            advance();
            Spool(paths_.spool()).mark_started(job_.record_now());
            return announce(Phase::Running);
        }
        advance();
    });
    if (stage_ == Stage::Preparing)
        announce(Phase::Starting, "the prolog");
}

void JobKeeper::warn() {
    for (auto& [id, step] : steps_)
        if (step.status.grant && (!job_.resources.allocate || id.is_leader() == warning_.to_leader))
            obey(message::Signal{id, *warning_.signal});
}

void JobKeeper::end(const Cause& cause) {
    if (stage_ == Stage::Blank)
        return loop_.stop();
    if (stage_ >= Stage::Ending)
        return;
    stage_ = Stage::Ending;
    spare_.reset();
    countdown_->set_paused(false);
    for (auto& [id, step] : steps_)
        obey(message::End{id, cause});
    if (!steps_.empty())
        announce(Phase::Completing, cause.reason);
}

void JobKeeper::on_step_progress(const Id& id) {
    tell_daemon(message::Progressed{id, steps_.at(id).status.progress});
    follow_suspension();
}

void JobKeeper::on_step_end(message::Ended ended) {
    const Record& record = ended.record;
    const Fd client = steps_.at(record.id).take_client();
    steps_.erase(record.id);
    cancel_deadlines_.erase(record.id);
    totals_.add_step(record);
    tell_daemon(ended);
    if (record.id.is_leader()) {
        totals_.state = record.state;
        totals_.reason = record.reason;
        totals_.cancelled_by = record.cancelled_by;
        totals_.outcome = record.outcome;
        job_.record.cpu_confinement = record.cpu_confinement;
        job_.record.cwd = record.cwd;
        if (job_.is_slurms()) {
            job_.record.energy = record.energy;
            job_.grant->cpus = record.cpus;
        }
        job_.progress.output_files = record.output_files;
        end({State::Cancelled, "its job ended"});
        if (client && steps_.empty())
            leader_client_ = Fd::duplicate(client.get());
    }
    follow_suspension();
    advance();
}

/// The job is suspended, and its clock stopped, while none of its steps can run.
void JobKeeper::follow_suspension() {
    const auto any_in = [this](Phase phase) {
        return std::any_of(steps_.begin(), steps_.end(), [phase](const auto& step) {
            return step.second.status.progress.phase == phase;
        });
    };
    const bool suspended =
        any_in(Phase::Suspended) && !any_in(Phase::Running) && !any_in(Phase::Completing);
    if (stage_ == Stage::Running && suspended != (job_.progress.phase == Phase::Suspended)) {
        countdown_->set_paused(suspended);
        announce(suspended ? Phase::Suspended : Phase::Running);
    }
}

void JobKeeper::clean_up() {
    stage_ = Stage::Cleaning;
    job_.progress.stopwatch = countdown_->stopwatch();
    Record record = job_.record_now();
    record.add_step(totals_);
    record.state = totals_.state;
    record.reason = totals_.reason;
    record.cancelled_by = totals_.cancelled_by;
    record.outcome = totals_.outcome;
    // Steps that overlapped peaked together, which only the slice has seen.
    if (const auto slice = Cgroup::open(job_.id().cgroup(cgroup_root_)); slice && steps_made_ > 1) {
        const Usage whole = read_usage(*slice);
        record.usage.memory_peak = std::max(record.usage.memory_peak, whole.memory_peak);
        record.usage.pids_peak = std::max(record.usage.pids_peak, whole.pids_peak);
    }
    if (energy_)
        record.energy = energy_->close();
    totals_ = std::move(record);
    if (!site_)
        return finish();
    site_->clean_up([this] { finish(); });
    if (site_->busy())
        announce(Phase::Completing, "the epilog, and emptying its scratch folder");
}

void JobKeeper::finish() {
    totals_.end = wall_now();
    message::Ended ended;
    ended.record = Spool(paths_.spool()).finish(totals_, ended.spooled);
    tell_daemon(ended);
    leader_client_.reset();
    // The daemon hangs up once it has no call to systemd under way that would revive these units.
    stage_ = Stage::Done;
    farewell_ = loop_.after(daemon_ ? 5s : 0s, [this] { loop_.stop(); });
    listening_.set_events(0);
}

void JobKeeper::announce(Phase phase, std::string reason) {
    job_.progress.phase = phase;
    job_.progress.reason = std::move(reason);
    job_.progress.stopwatch = countdown_->stopwatch();
    tell_daemon(message::Progressed{job_.id(), job_.progress});
}

} // namespace corral
