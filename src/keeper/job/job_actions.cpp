// The actions of job_life.
#include "keeper/custody.h"
#include "keeper/job/job_keeper.h"
#include "keeper/step/usage_probe.h"
#include "spool/spool.h"

#include <algorithm>

namespace corral {

void JobKeeper::perform(Action action, const Cause& cause) {
    switch (action) {
    case Action::LookForReadiness:
        if (job_.grant && !awaits_slice_ && identities_.known(job_.record.uid))
            life_.raise(Event::Ready);
        return;
    case Action::RunProlog:
        return run_prolog();
    case Action::StartClock:
        return start_clock();
    case Action::ReleaseSteps:
        return release_steps();
    case Action::ReportStart:
        Spool(paths_).mark_started(job_.record_now());
        return announce(Phase::Running);
    case Action::LookForSuspension:
        return life_.raise(all_suspended() ? Event::AllSuspended : Event::NotAllSuspended);
    case Action::PauseClock:
        return set_suspended(true);
    case Action::ResumeClock:
        return set_suspended(false);
    case Action::EndSteps:
        return end_steps(cause);
    case Action::LookForSteps:
        if (steps_.empty())
            life_.raise(Event::StepsGone);
        return;
    case Action::ReleaseClient:
        return leader_client_.reset();
    case Action::AddUp:
        return add_up();
    case Action::RunEpilog:
        return run_epilog();
    case Action::WriteRecord:
        return write_record();
    case Action::AwaitFarewell:
        return await_farewell();
    case Action::Exit:
        return loop_.stop();
    }
}

void JobKeeper::make_site() {
    site_.emplace(loop_, reaper_, paths_,
                  JobSite::Facts{1, job_.record_now(), policy_, *identities_.known(job_.record.uid),
                                 cgroup_root_, true, name_});
}

void JobKeeper::run_prolog() {
    if (!site_)
        make_site();
    site_->run_prolog(job_.record_now(), std::exchange(script_, {}),
                      [this](const std::string& failure) {
                          life_.raise(failure.empty() ? Event::PrologPassed : Event::PrologFailed,
                                      {State::Failed, failure});
                      });
    if (site_->busy())
        announce(Phase::Starting, "the prolog");
}

void JobKeeper::start_clock() {
    job_.progress.start = wall_now();
    countdown_->start();
    if (!slurm_)
        energy_ =
            open_energy_account(paths_, job_.record, *job_.grant, job_.id().cgroup(cgroup_root_));
    follow_gpus();
}

/// A sweep's command that overruns its share ends alone.
void JobKeeper::follow_gpus() {
    if (!job_.grant || job_.grant->gpus.empty())
        return;
    const auto end = [this](const Cause& cause) { life_.raise(Event::End, cause); };
    if (gpus_)
        gpus_->follow(job_.grant->gpus);
    else
        gpus_.emplace(loop_, *job_.grant, job_.id().cgroup(cgroup_root_),
                      job_.resources.sweep ? nullptr : GpuProbe::Overrun(end));
}

void JobKeeper::release_steps() {
    std::erase_if(admitted_, [this](const Id& id) {
        KeptStep& step = steps_.at(id);
        const Identity* user = identities_.known(step.status.record.uid);
        if (user)
            step.release({*job_.grant, *user, *site_});
        return user != nullptr;
    });
}

bool JobKeeper::all_suspended() const {
    const auto any_in = [this](Phase phase) {
        return std::any_of(steps_.begin(), steps_.end(), [phase](const auto& step) {
            return step.second.status.progress.phase == phase;
        });
    };
    return !paused_.empty() && any_in(Phase::Suspended) && !any_in(Phase::Running) &&
           !any_in(Phase::Completing);
}

void JobKeeper::set_suspended(bool suspended) {
    countdown_->set_paused(suspended);
    announce(suspended ? Phase::Suspended : Phase::Running);
}

/// An administrator's suspension of any step outweighs the owner's of another.
void JobKeeper::note_suspender() {
    std::optional<Suspender> highest;
    for (const Id& id : paused_) {
        const KeptStep& step = steps_.at(id);
        highest = step.status.progress.frozen ? Suspender::Administrator
                                              : std::max(highest, step.suspender);
    }
    if (std::exchange(job_.progress.suspender, highest) != highest)
        announce(job_.progress.phase, job_.progress.reason);
}

void JobKeeper::end_steps(const Cause& cause) {
    keepers_.dismiss_spare();
    if (slurm_)
        slurm_->end(cause);
    countdown_->set_paused(false);
    // It may still swap, so that it takes back no memory that another job has been given.
    if (parking_)
        parking_->abandon();
    message::End order{job_.id(), cause};
    if (cause.grace) {
        is_warned_ = order.warned = warning_.signal && warn();
        order.cause.grace =
            std::min(*cause.grace, std::max(policy_.kill_wait, order.warned ? warning_.lead : 0us));
    }
    for (auto& [id, step] : steps_)
        step.obey(order);
    if (!steps_.empty())
        announce(Phase::Completing, cause.reason);
}

void JobKeeper::add_up() {
    job_.progress.stopwatch = countdown_->stopwatch();
    record_ = slurm_ ? slurm_->record() : own_record();
    if (gpus_)
        gpus_->finish(record_);
}

Record JobKeeper::own_record() {
    const auto slice =
        keepers_.steps_made() > 1 ? Cgroup::open(job_.id().cgroup(cgroup_root_)) : std::nullopt;
    Record record =
        totals_.record_of(job_, slice ? std::optional(read_usage(*slice)) : std::nullopt);
    if (const Usec aside =
            std::min(aside_.suspended(monotonic_now()), record.suspended.value_or(0us));
        aside > 0us)
        record.given_back = record.given_back.value_or(0us) + aside;
    record.imposed_limits = limits_imposed_on(job_, cgroup_root_);
    if (energy_)
        record.energy = energy_->close();
    return record;
}

void JobKeeper::run_epilog() {
    site_->clean_up([this] { life_.raise(Event::CleanedUp); });
    if (!site_->busy())
        return;
    announce(Phase::Completing, "the epilog, and emptying its scratch folder");
    leader_client_.reset();
}

void JobKeeper::write_record() {
    if (site_)
        site_->withdraw();
    record_.end = record_.end.value_or(wall_now());
    // What a hook has left running ends with the job, as it would with this unit.
    may_serve_again_ = may_serve_again_ && reaper_.kill_strays().empty() && !termination_pending();
    message::Ended ended;
    ended.serves_again = may_serve_again_;
    ended.record = Spool(paths_).finish(record_, ended.spooled);
    daemon_.send(ended);
    leader_client_.reset();
}

/// The daemon hangs up once it has no call to systemd under way that would revive these units.
void JobKeeper::await_farewell() {
    farewell_ =
        loop_.after(daemon_.connected() ? 5s : 0s, [this] { life_.raise(Event::FarewellOver); });
    daemon_.accept_no_more();
}

void JobKeeper::announce(Phase phase, std::string reason) {
    job_.progress.phase = phase;
    job_.progress.reason = std::move(reason);
    if (const auto& state = job_.progress.yielding; phase == Phase::Suspended && state)
        job_.progress.reason = !state->frozen ? ""
                               : state->goal  ? "parked, to make way for other jobs"
                                              : "frozen, to make way for other jobs";
    job_.progress.stopwatch = countdown_->stopwatch();
    daemon_.send(message::Progressed{job_.id(), job_.progress});
}

} // namespace corral
