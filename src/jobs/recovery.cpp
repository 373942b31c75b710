// The part of Jobs that goes on where an earlier daemon stopped.
#include "jobs/jobs.h"

namespace corral::jobs {

void Jobs::on(Restored& event) {
    Queue& queue = lives_.queue;
    event.entry.demand = queue.share(*event.entry.demand);
    const Entry& entry = queue.add(std::move(event.entry));
    if (!entry.dependency.terms.empty() && queue.obstacle(entry) == Wait::DependencyFailed)
        queue.annotate(entry.id, [](Entry& changed) { changed.knows_its_doom = true; });
    queue.take_changed();
}

/// What has run must not run again because its row is from before that.
void Jobs::on(const Ran& event) {
    Queue& queue = lives_.queue;
    if (const Entry* array = event.element_of ? queue.find(event.element_of->job()) : nullptr;
        array && array->array && array->array->waiting.has(event.element_of->command_number()) &&
        !queue.find(event.job))
        queue.split_off(array->id, event.element_of->command_number(), event.job, true);
    const Entry* entry = queue.find(event.job);
    if (entry && entry->array && event.array && !entry->array->waiting.empty()) {
        const Record& record = *event.array;
        const Cause cause{record.state, record.reason.value_or(""), {}, record.outcome};
        queue.drop(entry->id, IndexSet(entry->array->waiting),
                   {cause, {}, record.end.value_or(lives_.now.wall)});
    }
    if (!entry || entry->array || event.restarts < entry->restarts)
        return;
    if (event.restarts > entry->restarts)
        queue.change(event.job, [&](Entry& changed) { changed.restarts = event.restarts; });
    // A job that waits in its keeper has a marker, and has not run.
    if (entry->stage() != life::Stage::Joined)
        lives_.happen(event.job, life::Event::Found);
}

void Jobs::on(Resume& event) {
    dispatcher_.resume(std::move(event));
    for (const auto& [job, entry] : queue().entries())
        if (entry.stage() != life::Stage::Waiting || entry.kind != Entry::Kind::Batch)
            lives_.happen(job, life::Event::Restarted);
}

} // namespace corral::jobs
