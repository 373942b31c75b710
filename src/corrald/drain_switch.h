// The daemon's side of draining: keeps the file, logs the change, runs DrainHook, and passes an
// administrator's order on to Slurm.
#pragma once

#include "accounting/history_writer.h"
#include "job/config.h"
#include "spool/drain.h"
#include "systemd/manager.h"

namespace corral {

class DrainSwitch {
public:
    DrainSwitch(const Paths& paths, HistoryWriter& history, systemd::Manager& systemd,
                FaultLog& faults)
        : paths_(paths), history_(history), systemd_(systemd), faults_(faults),
          planned_(Drain::load(paths, Drain::planned)) {}

    const std::optional<Drain>& state() const { return state_; }
    const std::optional<Drain>& planned() const { return planned_; }
    /// Picks up a drain that a keeper wrote, and begins a planned one whose time has come.
    void refresh(const NodeConfig& config);
    /// Each takes effect at once; `stored` is called when it will also survive a reboot. Lifting
    /// the drain also drops a planned one.
    void set(std::optional<Drain> drain, const NodeConfig& config, Worker::Completion stored);
    void plan(const Drain& drain, Worker::Completion stored);

private:
    void store(Worker::Completion stored);
    void announce(const NodeConfig& config);

    const Paths& paths_;
    HistoryWriter& history_;
    systemd::Manager& systemd_;
    FaultLog& faults_;
    std::optional<Drain> state_;
    std::optional<Drain> planned_;
    int unwritten_ = 0;
};

} // namespace corral
