#include "jobs/changes.h"

namespace corral {

Value::Object described_changes(const Changes& changes) {
    Record described;
    described.labels = changes.labels;
    described.comment = changes.comment;
    const Value fields = changed_from_default(described);
    return fields.is_null() ? Value::Object() : fields.object();
}

bool needs_waiting_job(const Changes& changes) {
    return changes_resources(changes) || changes.dependency || changes.begin || changes.nice ||
           changes.array_most_at_once || !described_changes(changes).empty();
}

Demand changed_demand(Demand demand, const Changes& changes, bool lifts_time) {
    Resources& asked = demand.resources;
    asked.ntasks = changes.ntasks ? changes.ntasks : asked.ntasks;
    asked.cpus_per_task = changes.cpus_per_task ? changes.cpus_per_task : asked.cpus_per_task;
    asked.gpus = changes.gpus ? changes.gpus : asked.gpus;
    if (changes.memory || changes.memory_per_cpu) {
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
           changes.memory_per_cpu;
}

bool changes_only_limits(const Changes& changes) {
    return !changes.name && !changes.dependency && !changes.begin && !changes.nice &&
           described_changes(changes).empty();
}

void validate(const Changes& changes) {
    validate_name(changes.name.value_or(""));
    validate_labels(changes.labels);
    validate_time_limit(changes.time_limit.value_or(0us));
    validate_resources(changed_demand({}, changes, false).resources);
    Queueing queueing;
    queueing.dependency = changes.dependency.value_or("");
    queueing.begin = changes.begin;
    queueing.comment = changes.comment;
    validate_queueing(queueing);
    if (changes.array_most_at_once.value_or(0) < 0)
        fail_invalid("an array's limit cannot be below 0");
}

} // namespace corral
