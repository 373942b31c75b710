#include "corrald/drain_switch.h"

#include "corrald/units/units.h"
#include "job/events.h"
#include "spool/slurm_outbox.h"

namespace corral {

void DrainSwitch::refresh(const NodeConfig& config) {
    const auto log_failure = [](const std::exception_ptr& failure) {
        if (failure)
            std::rethrow_exception(failure);
    };
    if (!state_ && unwritten_ == 0) {
        state_ = Drain::load(paths_);
        if (state_ && !state_->announced)
            set(state_, config, log_failure);
    }
    if (planned_ && planned_->since <= wall_now()) {
        const Drain due = *std::exchange(planned_, std::nullopt);
        if (state_)
            store(log_failure);
        else
            set(due, config, log_failure);
    }
}

void DrainSwitch::set(std::optional<Drain> drain, const NodeConfig& config,
                      Worker::Completion stored) {
    if (state_ && !drain)
        JournalEntry(event::undrained, "the node takes jobs again").send();
    // What corral finds itself has been posted by whoever found it.
    if (!drain || drain->by)
        history_.on_disk_thread(
            [paths = paths_,
             order = SlurmRequest{drain ? SlurmDeed::Drain : SlurmDeed::Resume,
                                  SlurmAsker::Administrator, drain ? drain->reason : ""}] {
                SlurmOutbox(paths).post(order);
            },
            [](const std::exception_ptr&) {});
    state_ = std::move(drain);
    if (state_)
        announce(config);
    else
        planned_.reset();
    store(std::move(stored));
}

void DrainSwitch::plan(const Drain& drain, Worker::Completion stored) {
    planned_ = drain;
    log(Priority::Notice, "a drain is planned for {}: {}", format_time(drain.since), drain.reason);
    // Not store(): that would remove a drain that a keeper has just written.
    history_.on_disk_thread([paths = paths_, drain] { Drain::store(paths, drain, Drain::planned); },
                            std::move(stored));
}

void DrainSwitch::store(Worker::Completion stored) {
    ++unwritten_;
    history_.on_disk_thread(
        [paths = paths_, state = state_, planned = planned_] {
            Drain::store(paths, state);
            if (!planned)
                Drain::store(paths, planned, Drain::planned);
        },
        [this, then = std::move(stored)](const std::exception_ptr& failure) {
            --unwritten_;
            then(failure);
        });
}

void DrainSwitch::announce(const NodeConfig& config) {
    state_->announced = true;
    JournalEntry(event::drained, "the node is drained: " + state_->reason)
        .field("CORRAL_REASON", state_->reason)
        .send();
    if (config.drain_hook.empty())
        return;
    systemd_.start(units::drain_hook(config, state_->reason), {}, [this](const Error* error) {
        if (error)
            faults_.report("DrainHook", error->what());
        else
            faults_.clear("DrainHook");
    });
}

} // namespace corral
