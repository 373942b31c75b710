// Measures a step's cgroup while it runs, and fills in its record at the end.
#pragma once

#include "cgroup/cgroup.h"
#include "energy/account.h"
#include "job/status.h"
#include "keeper/gpu_probe.h"
#include "keeper/step/usage_series.h"

namespace corral {

energy::Account open_energy_account(const Paths& paths, const Record& record, const Grant& grant,
                                    const std::string& cgroup);
/// A sweep does not answer for the GPUs of the slots that it has given back.
void follow_open_slots(const Grant& sweep, const SlotUse& use, energy::Account& account,
                       std::optional<GpuProbe>& probe);

class UsageProbe {
public:
    UsageProbe(EventLoop& loop, const Cgroup& cgroup, energy::Account account, const Grant& grant,
               GpuProbe::Overrun overrun = {});

    void follow_slots(const Grant& sweep, const SlotUse& use) {
        follow_open_slots(sweep, use, account_, gpus_);
    }
    /// Lets the daemon read the samples so far. It is not for a cgroup that is Slurm's.
    void show_samples() { shows_samples_ = true; }
    /// Once the cgroup is empty. The record's tasks and max_task_rss must be filled in already.
    void finish(Record& record);

private:
    void sample();
    Samples samples() const;

    EventLoop& loop_;
    const Cgroup& cgroup_;
    energy::Account account_;
    Usec started_ = monotonic_now();
    std::optional<GpuProbe> gpus_;
    UsageSeries series_;
    bool shows_samples_ = false;
    Watch timer_;
};

/// "it ran out of memory: ...", with the limit, the peak and, if known, the rank.
Cause out_of_memory(const Cgroup& cgroup, std::optional<Bytes> limit, std::optional<int> rank);

/// For its record. Nobody sets a property within a second, so a shorter run is spared the look.
std::vector<std::string> limits_imposed_on(const Status& ended, const std::string& cgroup_root);

} // namespace corral
