#include "jobs/changes.h"

namespace corral {

bool needs_waiting_job(const Changes& changes) {
    return changes_resources(changes) || changes.dependency || changes.begin || changes.nice ||
           changes.first || changes.preempt || changes.deadline || changes.least_time ||
           changes.amendments.need_waiting_job();
}

Demand changed_demand(Demand demand, const Changes& changes, bool lifts_time) {
    Resources& asked = demand.resources;
    asked.ntasks = changes.ntasks ? changes.ntasks : asked.ntasks;
    asked.cpus_per_task = changes.cpus_per_task ? changes.cpus_per_task : asked.cpus_per_task;
    asked.least_cpus = changes.least_cpus ? changes.least_cpus : asked.least_cpus;
    asked.exclusive = changes.exclusive.value_or(asked.exclusive);
    if (changes.gpus) {
        asked.gpus = changes.gpus;
        asked.gpu_memory.reset();
    }
    if (changes.memory || changes.memory_per_cpu) {
        asked.memory_grows = false;
        asked.memory = changes.memory;
        asked.memory_per_cpu = changes.memory_per_cpu;
    }
    if (changes.time_limit) {
        demand.time_limit = changes.time_limit == 0us ? std::nullopt : changes.time_limit;
        demand.time_lifted = lifts_time;
    }
    return demand;
}

bool changes_resources(const Changes& changes) {
    return changes.ntasks || changes.cpus_per_task || changes.gpus || changes.memory ||
           changes.memory_per_cpu || changes.least_cpus || changes.exclusive;
}

bool changes_only_limits(const Changes& changes) {
    return !changes.name && !changes.dependency && !changes.begin && !changes.nice &&
           !changes.deadline && !changes.first && !changes.preempt && changes.amendments.empty();
}

void validate(const Changes& changes) {
    validate_name(changes.name.value_or(""));
    changes.amendments.validate();
    validate_time_limit(changes.time_limit.value_or(0us));
    validate_resources(changed_demand({}, changes, false).resources);
    Queueing queueing;
    queueing.dependency = changes.dependency.value_or("");
    queueing.begin = changes.begin;
    queueing.deadline = changes.deadline;
    queueing.least_time = changes.least_time;
    validate_queueing(queueing);
    if (changes.array_most_at_once.value_or(0) < 0)
        fail_invalid("an array's limit cannot be below 0");
}

} // namespace corral
