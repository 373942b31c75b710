#include "keeper/job/job_totals.h"

namespace corral {
namespace {

void copy_ending(const Record& from, Record& to) {
    to.state = from.state;
    to.reason = from.reason;
    to.cancelled_by = from.cancelled_by;
    to.outcome = from.outcome;
}

} // namespace

void JobTotals::add(const Record& step, Status& job) {
    steps_.add_step(step);
    if (!step.id.is_leader())
        return;
    copy_ending(step, steps_);
    job.record.cpu_confinement = step.cpu_confinement;
    job.record.cwd = step.cwd;
    job.progress.tally = step.tally;
    job.progress.output_files = step.output_files;
}

Record JobTotals::record_of(const Status& job, const std::optional<Usage>& slice) const {
    Record record = job.record_now();
    record.add_step(steps_);
    copy_ending(steps_, record);
    // Steps that overlapped peaked together, which only the slice has seen.
    if (slice) {
        record.usage.memory_peak = std::max(record.usage.memory_peak, slice->memory_peak);
        record.usage.pids_peak = std::max(record.usage.pids_peak, slice->pids_peak);
    }
    return record;
}

} // namespace corral
