// What an update asks to change.
#pragma once

#include "job/amendments.h"
#include "scheduler/pool.h"

namespace corral {

/// The field names are the keys of the options of the bus's Update.
struct Changes {
    std::optional<std::string> name;
    std::optional<Usec> time_limit; ///< 0 is unlimited.
    Amendments amendments;
    // The rest is only for a job that waits.
    std::optional<int> ntasks;
    std::optional<int> cpus_per_task;
    std::optional<Bytes> memory;
    std::optional<Bytes> memory_per_cpu;
    std::optional<int> gpus;
    std::optional<std::string> dependency;
    std::optional<Usec> begin;
    std::optional<int> nice;
    std::optional<int> least_cpus;
    std::optional<bool> exclusive;
    std::optional<Usec> deadline; ///< 0 is none.
    std::optional<Usec> least_time;
    std::optional<int> array_most_at_once; ///< 0 is unlimited. It is for a running sweep too.
    /// Before its user's other jobs; for an administrator, before all.
    std::optional<bool> first;
    /// First, and running jobs make way for it.
    bool preempt = false;

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("time_limit_usec", self.time_limit);
        visit("ntasks", self.ntasks);
        visit("cpus_per_task", self.cpus_per_task);
        visit("memory_limit_bytes", self.memory);
        visit("memory_per_cpu_bytes", self.memory_per_cpu);
        visit("gpus", self.gpus);
        visit("dependency", self.dependency);
        visit("begin_usec", self.begin);
        visit("nice", self.nice);
        visit("least_cpus", self.least_cpus);
        visit("exclusive", self.exclusive);
        visit("deadline_usec", self.deadline);
        visit("least_time_usec", self.least_time);
        visit("array_most_at_once", self.array_most_at_once);
        visit("first", self.first);
        visit("preempt", self.preempt);
        Amendments::fields(self.amendments, visit);
    }
};

bool needs_waiting_job(const Changes& changes);
bool changes_resources(const Changes& changes);
/// Resources, time, and how many elements run at once.
bool changes_only_limits(const Changes& changes);
/// The demand as it would be after them.
Demand changed_demand(Demand demand, const Changes& changes, bool lifts_time);
/// Throws unless they make sense for some job.
void validate(const Changes& changes);

} // namespace corral
