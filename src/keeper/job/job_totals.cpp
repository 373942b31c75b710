#include "keeper/job/job_totals.h"

#include "job/stopping.h"

namespace corral {
namespace {

void copy_ending(const Record& from, Record& to) {
    to.state = from.state;
    to.reason = from.reason;
    to.cancelled_by = from.cancelled_by;
    to.preempted = from.preempted;
    to.outcome = from.outcome;
}

} // namespace

void JobTotals::add(const Record& step, Status& job) {
    steps_.add_step(step);
    if (!step.id.is_leader())
        return;
    copy_ending(step, steps_);
    stopped_unstarted_ = !step.start && was_stopped_by_systemd(step);
    job.record.cpu_confinement = step.cpu_confinement;
    job.record.cwd = step.cwd;
    job.record.given_back = step.given_back;
    job.progress.tally = step.tally;
    job.progress.output_files = step.output_files;
}

Record JobTotals::record_of(const Status& job, const std::optional<Usage>& slice) const {
    Record record = job.record_now();
    record.add_step(steps_);
    copy_ending(steps_, record);
    if (stopped_unstarted_) // Nothing of the user's has run, so the queue may start it again.
        record.start = record.elapsed = record.suspended = std::nullopt;
    // Steps that overlapped peaked together, which only the slice has seen.
    if (slice) {
        record.usage.memory_peak = std::max(record.usage.memory_peak, slice->memory_peak);
        record.usage.pids_peak = std::max(record.usage.pids_peak, slice->pids_peak);
    }
    return record;
}

} // namespace corral
