// The energy service's model: after each round of readings it settles, saves and reports.
#pragma once

#include "energy/ledger.h"
#include "energy/node_total.h"
#include "energy/sampler.h"

namespace corral::energy {

class Monitor {
public:
    /// Carries on from the statement of an earlier run, if there is one. `updated` runs whenever
    /// there is a new report.
    Monitor(EventLoop& loop, const Paths& paths, EventLoop::Callback updated);

    /// Throws, and keeps the old settings, if the configuration has a mistake.
    void reload();
    /// For a service about to stop: "corral doctor" will no longer find it running.
    void withdraw_status() const { books_.remove("status"); }

    /// As of the last round, and without the accounts.
    const Report& report() const { return report_; }
    Report report_with_accounts() const;

private:
    std::map<std::string, Counter> restore();
    void settle();
    void update_report(const Tariff& outlook, Usec now);
    void save(const Tariff& outlook);

    std::string config_;
    EventLoop::Callback updated_;
    FaultLog faults_;
    Directory books_;
    Ledger ledger_;
    NodeTotal total_;
    std::vector<std::string> kinds_;
    int cores_ = 1;
    Report report_;
    std::optional<Sampler> sampler_;
};

} // namespace corral::energy
