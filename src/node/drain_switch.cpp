#include "node/drain_switch.h"

#include "job/events.h"
#include "node/units.h"

namespace corral {

void DrainSwitch::refresh(const NodeConfig& config) {
    if (state_ || unwritten_ > 0)
        return;
    state_ = Drain::load(paths_);
    if (state_ && !state_->announced)
        set(state_, config, [](const std::exception_ptr& failure) {
            if (failure)
                std::rethrow_exception(failure);
        });
}

void DrainSwitch::set(std::optional<Drain> drain, const NodeConfig& config,
                      Worker::Completion stored) {
    if (state_ && !drain)
        JournalEntry(event::undrained, "the node takes jobs again").send();
    state_ = std::move(drain);
    if (state_)
        announce(config);
    ++unwritten_;
    archivist_.on_disk_thread([paths = paths_, state = state_] { Drain::store(paths, state); },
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
