#include "keeper/job/job_keeper.h"

#include "keeper/custody.h"
#include "keeper/job/batch_script.h"
#include "keeper/slurm/quick_moves.h"
#include "keeper/step/usage_probe.h"
#include "spool/spool.h"

#include <csignal>

namespace corral {
namespace {

/// Of a command to the whole job. The first step shares the job's name, limit and wait. Suspension
/// is for all steps, a signal for all that have their resources, and an alert for each terminal.
bool concerns(const message::Command& command, const Status& step) {
    return step.id().is_leader() || std::holds_alternative<message::Suspend>(command) ||
           std::holds_alternative<message::Recapture>(command) ||
           (std::holds_alternative<message::Alert>(command) && step.pty) ||
           (std::holds_alternative<message::Signal>(command) && step.grant);
}

} // namespace

JobKeeper::JobKeeper(const Paths& paths, std::string name, Fd listener)
    : paths_(paths), name_(std::move(name)), may_serve_again_(!Id::try_parse(name_)),
      life_(Stage::Blank, [this](Action action, const Cause& cause) { perform(action, cause); }),
      reaper_(loop_, [this] { on_reaped(); }),
      terminate_(loop_.on_signal(SIGTERM,
                                 [this] {
                                     may_serve_again_ = false;
                                     life_.raise(Event::End, why_stopped(job_.record));
                                 })),
      daemon_(loop_, std::move(listener),
              {[this] { daemon_.send(snapshot()); },
               [this](Message message) { on_message(std::move(message)); },
               [this] { life_.raise(Event::DaemonGone); }}),
      keepers_(reaper_, paths, [this](const message::Prepared& news) { daemon_.send(news); }) {}

bool JobKeeper::run() {
    // Nobody is waiting if systemd has started this unit anew, on behalf of a late scope.
    daemon_.accept();
    if (daemon_.connected())
        loop_.run();
    return may_serve_again_ && record_.end;
}

message::Snapshot JobKeeper::snapshot() const {
    message::Snapshot snapshot{{}, {}, policy_, keepers_.steps_made(), keepers_.spare(), limited_};
    if (life_.stage() != Stage::Blank)
        snapshot.job = job_;
    for (const auto& [id, step] : steps_)
        snapshot.steps.push_back(step.status);
    return snapshot;
}

void JobKeeper::on_message(Message message) {
    if (const auto prepare = message.as<message::Prepare>()) {
        if (takes_steps(life_.stage()))
            keepers_.make_spare(prepare->id);
    } else if (const auto enter = message.as<message::Enter>()) {
        keepers_.tell_spare(enter->id, std::move(message));
    } else if (life_.stage() == Stage::Blank) {
        on_message_while_blank(std::move(message));
    } else if (auto step = message.as<message::AddStep>()) {
        add_step(std::move(*step), message.take_fd());
    } else if (const auto admission = message.as<message::Admit>()) {
        admit(*admission);
    } else if (const auto order = message::read_command(message)) {
        obey(*order, message.take_fd());
    }
}

void JobKeeper::on_message_while_blank(Message message) {
    if (auto setup = message.as<message::Setup>()) {
        message.body = {}; // It may hold a large script.
        set_up(std::move(*setup), message.take_fd());
    } else if (const auto likely = message.as<message::Expect>(); likely && !identities_.busy()) {
        expect(likely->uid);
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
    awaits_slice_ = setup.slice_follows;
    job_ = std::move(setup.job);
    policy_ = setup.policy;
    warning_ = setup.warning;
    cgroup_root_ = setup.cgroup_root;
    countdown_.emplace(
        loop_, warning_, [this] { warn(); },
        [this](const Cause& cause) { life_.raise(Event::End, cause); });
    countdown_->set_limit(job_.record.time_limit);
    const Id leader = setup.leader.status.id();
    std::optional<Spool> spool;
    try {
        if (job_.is_slurms())
            follow_slurm(setup.leader);
        script_ = take_script(setup.leader, policy_);
        if (setup.owner)
            identities_.learn(*setup.owner);
        // Before its marker, so that a fault of the node does not count as the job's run.
        if (setup.owner && job_.grant) {
            make_site();
            site_->furnish(std::exchange(script_, {}));
        }
        spool.emplace(paths_).mark(job_.record);
        keep_step(std::move(setup.leader), std::move(client), setup.from_queue);
    } catch (const Error& error) {
        if (spool)
            spool->unmark(job_.id());
        if (site_)
            site_->withdraw();
        daemon_.send(message::Added{leader, 0, error.what()});
        return life_.raise(Event::Refused);
    }
    life_.raise(Event::Accepted);
    look_up_user_of(leader);
}

void JobKeeper::follow_slurm(const message::AddStep& first) {
    const auto changed = [this] {
        follow_gpus();
        const message::Described news{job_};
        daemon_.send(news);
        for (auto& [id, step] : steps_)
            step.describe_job(news);
    };
    slurm_.emplace(
        loop_, reaper_, paths_, job_, first, job_.id().cgroup(cgroup_root_), policy_.slurms_energy,
        SlurmAllocation::Handlers{
            changed, [this] { announce(Phase::Completing, "Slurm has finished with it"); },
            [this](const Cause& cause) { life_.raise(Event::End, cause); }});
}

void JobKeeper::add_step(message::AddStep step, Fd client) {
    const Id id = step.status.id();
    const Identity* user = id.is_leader() ? nullptr : identities_.known(step.status.record.uid);
    if (user)
        step.status.record.user = user->name;
    try {
        keep_step(std::move(step), std::move(client), false);
    } catch (const Error& error) {
        return daemon_.send(message::Added{id, 0, error.what()});
    }
    if (!user)
        look_up_user_of(id);
}

/// Throws if the step is refused, and then leaves nothing of it.
void JobKeeper::keep_step(message::AddStep step, Fd client, bool durably) {
    const Id id = step.status.id();
    keepers_.spend_number(id);
    if (!takes_steps(life_.stage()) || (slurm_ && !slurm_->takes_steps()))
        fail(ErrorKind::NotFound, "{} is ending", job_.id().title());
    if (slurm_) {
        hastening_ = hasten_moves(loop_, reaper_, cgroup_root_ + "/" + keeper_unit(name_));
        slurm_->describe(step);
    }
    std::optional<StepProcess> spare = keepers_.take_spare(id);
    const Spool spool(paths_);
    spool.mark(step.status.record);
    if (durably)
        spool.secure({job_.id(), id});
    message::Brief brief{policy_, cgroup_root_, std::move(step)};
    StepProcess keeper{};
    try {
        keeper = brief_step_keeper(paths_, std::move(spare), brief, client);
    } catch (const Error&) {
        spool.unmark(id);
        throw;
    }
    const auto added = steps_.try_emplace(
        id, loop_, reaper_, paths_, std::move(keeper), brief, std::move(client),
        KeptStep::Handlers{[this, id] { on_step_progress(id); },
                           [this, id] { daemon_.send(message::CommandsEnded{id}); },
                           [this] { end_with_first_step(); },
                           [this, id](energy::Opening opening, Fd slurm) {
                               slurm_.value().on_step_metered(steps_.at(id).status.record,
                                                              std::move(opening), std::move(slurm));
                           },
                           [this](const message::Ended& ended) { on_step_end(ended); }});
    tell_first_step_of(added.first->second, true);
    if (job_.progress.yielding && job_.progress.yielding->frozen)
        added.first->second.set_aside(true);
    daemon_.send(message::Added{id, added.first->second.status.keeper_pid});
    if (slurm_)
        slurm_->on_step_added(added.first->second.status.record);
}

void JobKeeper::look_up_user_of(const Id& step) {
    const auto found = [this, step](const Identity* identity, const std::string& failure) {
        if (!identity)
            return obey(message::End{step, {State::Failed, failure}});
        obey(message::Update{.id = step.is_leader() ? step.job() : step, .user = identity->name});
        if (step.is_leader())
            show_in_title(job_.record);
        life_.raise(Event::Changed);
    };
    identities_.look_up(steps_.at(step).status.record.uid, found);
}

void JobKeeper::admit(const message::Admit& admit) {
    if (const auto step = steps_.find(admit.id); step != steps_.end()) {
        step->second.admit(admit.grant);
        admitted_.insert(admit.id);
        awaits_slice_ = false;
    } else if (admit.id == job_.id()) {
        job_.grant = admit.grant;
        limited_ = true;
    }
    life_.raise(Event::Changed);
}

void JobKeeper::obey(const message::Command& command, Fd attachment) {
    const bool whole_job = !message::target_of(command).is_step();
    if (const auto* order = std::get_if<message::Cancel>(&command))
        return cancel(order->id, order->by);
    if (const auto* order = std::get_if<message::End>(&command); order && whole_job) {
        if (!order->cause.grace)
            cut_grace_short();
        return life_.raise(Event::End, order->cause);
    }
    if (const auto* order = std::get_if<message::StandAside>(&command))
        return stand_aside(*order);
    if (const auto* update = std::get_if<message::Update>(&command); update && whole_job) {
        update->apply(job_.record);
        countdown_->set_limit(job_.record.time_limit);
    }
    const auto* signal = std::get_if<message::Signal>(&command);
    const Id& target = message::target_of(command);
    const auto [first, end] = whole_job ? std::pair(steps_.begin(), steps_.end())
                                        : steps_.equal_range(target.step(target.step_number()));
    for (auto each = first; each != end; ++each) {
        KeptStep& step = each->second;
        if (whole_job && !concerns(command, step.status))
            continue;
        if (signal)
            signal_step(step, *signal);
        else
            step.obey(command, std::exchange(attachment, {}));
        note_pause(step);
    }
    note_suspender();
}

/// A job's only step has no clients among its processes, so its signal needs no mark.
void JobKeeper::signal_step(KeptStep& step, message::Signal signal) const {
    if (steps_.size() == 1)
        signal.id = step.status.id();
    step.obey(signal);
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

/// False if no step is meant.
bool JobKeeper::warn() {
    bool any = false;
    for (auto& [id, step] : steps_) {
        const bool is_meant =
            warning_.to_leader ? id.is_leader() : !(id.is_leader() && job_.resources.allocate);
        if (!step.status.grant || !is_meant)
            continue;
        signal_step(step, {job_.id(), *warning_.signal, true, warning_.to_leader});
        any = true;
    }
    return any;
}

void JobKeeper::stand_aside(const message::StandAside& order) {
    Yielding& state = job_.progress.yielding.value();
    if (state.frozen != order.frozen) {
        const Usec now = monotonic_now();
        aside_ = {{}, order.frozen ? std::optional(now) : std::nullopt, aside_.suspended(now)};
        for (auto& [id, step] : steps_)
            step.set_aside(order.frozen);
    }
    if (!order.frozen) {
        if (parking_)
            parking_->restore_limits();
        parking_.reset();
        state = {};
    }
    state.serial = order.serial;
    state.frozen = order.frozen;
    if (order.goal && takes_steps(life_.stage())) {
        if (!parking_)
            state.had = parking_.emplace(loop_, reaper_, job_.id().cgroup(cgroup_root_))
                            .resident()
                            .value_or(Bytes(0));
        state.goal = order.goal;
        state.parking = true;
        parking_->park(*order.goal, order.within, [this, &state](std::optional<Bytes> resident) {
            state.parking = false;
            state.resident = resident.value_or(pebibyte);
            announce(job_.progress.phase, job_.progress.reason);
        });
    }
    announce(job_.progress.phase, job_.progress.reason);
}

void JobKeeper::tell_first_step_of(const KeptStep& step, bool alive) {
    const auto first = steps_.find(job_.id().step(0));
    if (first != steps_.end() && step.detached && !step.status.id().is_leader())
        first->second.tell({step.status.id(), alive});
}

void JobKeeper::end_with_first_step() {
    life_.raise(Event::End, {State::Cancelled, "its job ended"});
}

void JobKeeper::cut_grace_short() {
    if (std::exchange(is_warned_, false))
        for (auto& [id, step] : steps_)
            step.obey(message::End{job_.id(), {State::Cancelled, "its job ended"}});
}

void JobKeeper::on_reaped() {
    for (auto step = steps_.begin(); step != steps_.end();)
        (step++)->second.on_processes_changed(); // Which may erase that step.
}

void JobKeeper::note_pause(const KeptStep& step) {
    if (step.is_paused())
        paused_.insert(step.status.id());
    else
        paused_.erase(step.status.id());
}

void JobKeeper::on_step_progress(const Id& id) {
    note_pause(steps_.at(id));
    if (const Status& step = steps_.at(id).status;
        energy_ && id.is_leader() && step.progress.slots && step.grant)
        follow_open_slots(*step.grant, *step.progress.slots, *energy_, gpus_);
    daemon_.send(message::Progressed{id, steps_.at(id).status.progress});
    note_suspender();
    life_.raise(Event::Changed);
}

void JobKeeper::on_step_end(const message::Ended& ended) {
    const Id id = ended.record.id;
    Fd client = steps_.at(id).take_client();
    tell_first_step_of(steps_.at(id), false);
    // Its keeper may wait for the hang-up, and so keep the slice from stopping before it is read.
    const auto held = steps_.extract(id);
    admitted_.erase(id);
    paused_.erase(id);
    cancel_deadlines_.erase(id);
    daemon_.send(ended);
    note_suspender();
    if (slurm_) {
        slurm_->on_step_end(ended.record);
        return life_.raise(Event::Changed);
    }
    totals_.add(ended.record, job_);
    if (id.is_leader() && steps_.empty())
        leader_client_ = std::move(client);
    if (id.is_leader()) {
        cut_grace_short();
        end_with_first_step();
    }
    life_.raise(Event::Changed);
}

} // namespace corral
