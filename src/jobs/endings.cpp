#include "jobs/endings.h"

#include "job/stopping.h"

namespace corral {

life::Event judge_run(const Entry& entry, const std::optional<Record>& last) {
    if (!entry.stored())
        return life::Event::Ended;
    if (!last || last->restarts < entry.restarts)
        return life::Event::NotBegun;
    if (last->state == State::Requeued)
        return life::Event::Interrupted;
    const bool stopped = was_stopped_by_systemd(*last);
    // One that was stopped before it ran has done nothing that could be done twice.
    const bool never_ran = (stopped || entry.started == 0us) && !last->start;
    const bool may_rerun =
        entry.requeue.value_or(entry.reruns_after_boot && ended_with_the_node(*last)) ||
        (never_ran && entry.kind != Entry::Kind::Attached);
    if (may_rerun && (stopped || last->state == State::Lost))
        return life::Event::Interrupted;
    const bool was_to_make_way =
        entry.stage() == life::Stage::Recalled && entry.ending->cause.grace;
    if (was_to_make_way)
        return stopped || last->state == State::Lost ? life::Event::Interrupted
                                                     : life::Event::Finished;
    return life::Event::Ended;
}

void count_run(Entry& entry) {
    ++entry.restarts;
    entry.drop_favours();
    if (entry.stage() == life::Stage::Closing)
        return;
    const bool asked_for = std::exchange(entry.ending, nullptr) != nullptr;
    if (!asked_for && ++entry.interruptions % most_interruptions == 0) {
        entry.held = true;
        entry.held_because = std::make_shared<std::string>(
            format("it was interrupted {} times", entry.interruptions));
    }
}

Record closing_record(const Entry& entry, Record record,
                      const std::function<std::string(uid_t)>& name_of, Usec now) {
    record.user = entry.user ? *entry.user : name_of(entry.uid);
    record.end = entry.ending && !entry.array ? entry.ending->when : now;
    if (entry.array && entry.started > 0us)
        record.start = entry.started;
    if (entry.ending) {
        Cause cause = entry.ending->cause;
        const auto by = entry.ending->by;
        cause.by = by ? std::optional(by == entry.uid ? record.user : name_of(*by)) : std::nullopt;
        if (cause.reason.empty())
            cause.reason = "it was cancelled by " + cause.by.value_or("corral");
        record.take_cause(cause);
    } else if (entry.array && entry.array->worst) {
        const int64_t failed = entry.array->failed.size() + entry.array->unstarted.size();
        record.take_cause(*entry.array->worst);
        record.reason = format("{} of its {} elements did not complete; {}", failed,
                               entry.array->indices.size(), *record.reason);
    } else {
        record.state = State::Completed;
        record.outcome.exit_code = 0;
    }
    return record;
}

Entry unstored_entry(const Status& job, SharedDemand demand) {
    Entry entry;
    entry.id = job.id();
    entry.uid = job.record.uid;
    entry.name = job.record.name;
    entry.demand = std::move(demand);
    entry.mails = job.record.asked && job.record.asked->mail.is_wanted();
    return entry;
}

} // namespace corral
