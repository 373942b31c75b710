#include "corrald/job_control.h"

namespace corral {
namespace {

bool is_unlaunched(const Entry& entry) {
    return entry.stage == life::Stage::Waiting || entry.stage == life::Stage::Clearing;
}

void hold_for(Entry& entry, uid_t by) {
    entry.held = true;
    entry.held_by_admin = entry.held_by_admin || by != entry.uid;
}

/// Fields of a record. The elements of an array have those of the array.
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

} // namespace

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

Id resolve(const Queue& queue, const Id& id) {
    const Entry* entry = id.is_command() ? queue.find(id.job()) : nullptr;
    if (!entry || !entry->array || !entry->array->elements.contains(id.command_number()))
        return id;
    return id.within_element(entry->array->elements.at(id.command_number()));
}

const Entry* array_of_waiting(const Queue& queue, const Id& id) {
    const Entry* entry = id.is_command() && id.step_number() == 0 ? queue.find(id.job()) : nullptr;
    return entry && entry->array && entry->stage == life::Stage::Waiting &&
                   entry->array->waiting.has(id.command_number())
               ? entry
               : nullptr;
}

/// Of the job that the id, or its first step, names. A waiting element is given one.
const Entry* JobControl::stored_entry(const Id& given) {
    if (const Entry* array = array_of_waiting(parts_.queue, given))
        return &parts_.queue.split_off(array->id, given.command_number(), parts_.running.take_id());
    const Id id = resolve(parts_.queue, given);
    const Entry* entry = !id.is_step() || id.is_leader() ? parts_.queue.find(id.job()) : nullptr;
    return entry && entry->stored() && entry->stage != life::Stage::Arriving ? entry : nullptr;
}

std::vector<Id> JobControl::waiting_parts(const Id& id, const char* deed) {
    std::vector<Id> jobs;
    const Entry* entry = stored_entry(id);
    if (entry && is_unlaunched(*entry))
        jobs.push_back(entry->id);
    for (const auto& [index, element] :
         entry && entry->array ? entry->array->elements : std::map<int, Id>())
        if (is_unlaunched(*parts_.queue.find(element)))
            jobs.push_back(element);
    if (jobs.empty())
        fail(ErrorKind::Busy, "{} does not wait in the queue, so it cannot be {}",
             entry ? entry->id.title() : id.title(), deed);
    return jobs;
}

std::vector<Id> JobControl::launched_parts(const Entry& entry) const {
    std::vector<Id> jobs;
    if (life::is_launched(entry.stage))
        jobs.push_back(entry.id);
    for (const auto& [index, element] : entry.array ? entry.array->elements : std::map<int, Id>())
        if (life::is_launched(parts_.queue.find(element)->stage))
            jobs.push_back(element);
    return jobs;
}

void JobControl::note(const Id& job, const char* deed, uid_t by) {
    Record subject;
    subject.id = job;
    subject.uid = parts_.queue.find(job)->uid;
    log_control(subject, deed, by);
    dispatcher_.reconsider();
}

void JobControl::cancel(const Id& id, uid_t by) {
    const Entry* entry = stored_entry(id);
    if (!entry)
        return parts_.running.send(message::Cancel{resolve(parts_.queue, id), by}, by);
    note(entry->id, "cancelled", by);
    parts_.stored.cancel(entry->id, {{State::Cancelled, {}}, by, wall_now()});
}

void JobControl::hold(const Id& id, uid_t by) {
    const std::vector<Id> jobs = waiting_parts(id, "held");
    for (const Id& job : jobs)
        parts_.queue.change(job, [by](Entry& entry) { hold_for(entry, by); });
    note(jobs.front(), "held", by);
}

void JobControl::release(const Id& id, uid_t by, bool as_admin) {
    const std::vector<Id> jobs = waiting_parts(id, "released");
    for (const Id& job : jobs)
        if (parts_.queue.find(job)->held_by_admin && !as_admin)
            fail(ErrorKind::AccessDenied,
                 "an administrator has held {}, and only one may release it", job.title());
    for (const Id& job : jobs)
        parts_.queue.change(job, [](Entry& entry) {
            entry.held = entry.held_by_admin = false;
            entry.held_because.clear();
        });
    note(jobs.front(), "released", by);
}

void JobControl::requeue(const Id& id, uid_t by, bool then_hold) {
    const Entry* entry = array_of_waiting(parts_.queue, id) ? nullptr : stored_entry(id);
    const std::vector<Id> jobs = entry ? launched_parts(*entry) : std::vector<Id>();
    if (jobs.empty() || entry->kind != Entry::Kind::Batch)
        fail(ErrorKind::Busy,
             "only a job of \"corral submit\" can be requeued, and only while it runs");
    if (entry->requeue == false)
        fail(ErrorKind::Unsupported, "{} was submitted with --no-requeue", entry->id.title());
    for (const Id& job : jobs) {
        if (then_hold)
            parts_.queue.change(job, [by](Entry& changed) { hold_for(changed, by); });
        note(job, "requeued", by);
        parts_.stored.requeue(
            job, {{State::Requeued, format("it was requeued by uid {}", by)}, by, wall_now()});
    }
}

void JobControl::update(const Id& id, const Changes& changes, uid_t by, bool lifts_time) {
    const Entry* entry = stored_entry(id);
    if (needs_waiting_job(changes) || (entry && !life::is_launched(entry->stage))) {
        const std::vector<Id> jobs = waiting_parts(id, "changed in that way");
        if ((changes.array_most_at_once && !entry->array) ||
            (!described_changes(changes).empty() && entry->is_element()))
            fail_invalid("only a whole array has a limit on its elements, and they share its "
                         "comment, partition, account and QOS");
        Changes fitted = changes;
        fit_to_node(fitted.labels, parts_.config);
        for (const Id& job : jobs)
            update_waiting(job, fitted, lifts_time);
        return note(jobs.front(), "updated", by);
    }
    const Id target = resolve(parts_.queue, id);
    parts_.running.send(message::Update{target, changes.time_limit, changes.name}, by);
    // For singletons, for a job that waits in its keeper, and for the next run.
    if (target.step_number() <= 0 && parts_.queue.find(target.job()))
        parts_.queue.change(target.job(), [&](Entry& changed) {
            changed.name = changes.name.value_or(changed.name);
            changed.demand =
                parts_.queue.share(changed_demand(*changed.demand, changes, lifts_time));
        });
    dispatcher_.reconsider();
}

void JobControl::update_waiting(const Id& job, const Changes& changes, bool lifts_time) {
    const Entry& entry = *parts_.queue.find(job);
    const Demand demand = changed_demand(*entry.demand, changes, lifts_time);
    if (changes_resources(changes)) {
        if (demand.resources.sweep)
            fail_invalid("a sweep's resources cannot be changed; cancel it, and start it again");
        validate_resources(demand.resources);
        if (const UserLimits* limits = parts_.users.limits_of(entry.uid))
            Pool(parts_.machine.hardware(), parts_.config.reserved_cpus)
                .smallest_grant({entry.uid, *limits, demand});
    }
    const Dependency dependency =
        changes.dependency ? Dependency::parse(*changes.dependency) : entry.dependency;
    if (changes.dependency && parts_.queue.would_loop(entry.origin(), dependency))
        fail_invalid("with that dependency, {} would wait for itself", job.title());
    parts_.queue.change(job, [&](Entry& changed) {
        changed.demand = parts_.queue.share(demand);
        changed.dependency = dependency;
        changed.name = changes.name.value_or(changed.name);
        changed.begin = changes.begin.value_or(changed.begin);
        changed.nice = changes.nice.value_or(changed.nice);
        for (const auto& [key, value] : described_changes(changes))
            if (!changed.is_element())
                changed.description = to_cbor(parse_cbor(changed.description).set(key, value));
        if (const auto most = changes.array_most_at_once; most && changed.array)
            changed.array->most_at_once = most > 0 ? most : std::nullopt;
    });
    for (const Term& term : dependency.terms)
        if (term.job)
            parts_.stored.look_up_fate(*term.job);
}

void JobControl::send(message::Command command, uid_t by, Fd attachment) {
    const Id given = message::target_of(command);
    const bool waits = array_of_waiting(parts_.queue, given) != nullptr;
    const Entry* entry = waits ? nullptr : stored_entry(given);
    const auto send_to = [&](const Id& id) {
        std::visit([&](auto& each) { each.id = id; }, command);
        parts_.running.send(command, by, std::move(attachment));
    };
    const std::vector<Id> launched = entry ? launched_parts(*entry) : std::vector<Id>();
    if (waits || (entry && launched.empty()))
        fail(ErrorKind::Busy, "{} is pending, so it cannot be {}", given.title(),
             describe(command));
    if (!entry || !entry->array)
        return send_to(resolve(parts_.queue, given));
    for (const Id& element : launched)
        if (parts_.running.find(element))
            send_to(element);
}

void JobControl::rejoin(const Id& id, Fd client) {
    const Entry* entry = parts_.queue.find(id.job());
    if (!entry || !entry->stored() || entry->kind == Entry::Kind::Batch ||
        entry->stage == life::Stage::Arriving)
        fail(ErrorKind::NotFound, "{} does not wait in the queue", id.job().title());
    parts_.stored.rejoin(entry->id, std::move(client));
}

void JobControl::read_script(
    const Id& id, std::function<void(const std::string&, const std::exception_ptr&)> then) {
    const Entry* entry = parts_.queue.find(id.job());
    if (!entry || entry->kind != Entry::Kind::Batch || entry->stage == life::Stage::Arriving)
        fail(ErrorKind::NotFound, "{} is no batch job that runs or waits", id.job().title());
    parts_.disk.read_request(
        entry->origin(),
        [give = std::move(then)](const Submission& stored, const std::exception_ptr& failure) {
            give(stored.batch ? stored.batch->script : "", failure);
        });
}

} // namespace corral
