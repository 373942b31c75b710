// Finds and reads the meters, once an interval, each source on a thread of its own.
//
// Nothing else ever touches a meter, so no caller, job or reload can add to a BMC's load.
#pragma once

#include "base/journal.h"
#include "base/worker.h"
#include "energy/gauge.h"

#include <set>

namespace corral::energy {

class Sampler {
public:
    /// `sampled` runs once a round: when all have answered, or else after half an interval.
    /// `counters` are those that an earlier run left, by meter. The first call waits a while for
    /// their meters to be found again.
    Sampler(EventLoop& loop, FaultLog& faults, std::vector<MeterKind> kinds, Settings settings,
            std::map<std::string, Counter> counters, EventLoop::Callback sampled);
    /// Waits for the readings in hand, however long they take.
    ~Sampler();

    /// Takes effect with the next round, which also looks again for what was not found.
    void reconfigure(Settings settings);
    const Settings& settings() const { return settings_; }

    /// The best source first.
    std::vector<const Gauge*> gauges() const;
    std::vector<Absence> absences() const;
    /// Those of meters that have not been found again are included.
    std::map<std::string, Counter> counters() const;

private:
    struct Probe;
    struct TimedChild;
    struct Tracked;

    void schedule();
    void start_round();
    bool is_resuming() const;
    void end_round();
    void send(Probe& probe, bool is_awaited);
    void receive(Probe& probe, TimedChild& child);
    void adopt(Probe& probe, Meter meter);
    void forget(Probe& probe);
    void note_success(Tracked& tracked);
    void note_failure(Tracked& tracked, const std::string& problem);

    EventLoop& loop_;
    FaultLog& faults_;
    Settings settings_;
    std::map<std::string, Counter> unclaimed_;
    EventLoop::Callback sampled_;
    std::map<std::string, std::unique_ptr<Probe>> probes_;
    std::optional<Usec> resume_by_; ///< Set until the first call of `sampled`.
    std::optional<Usec> round_started_;
    std::set<const Probe*> awaited_;
    Watch next_round_;
    Watch round_deadline_;
    std::map<std::string, Worker> lanes_;
};

} // namespace corral::energy
