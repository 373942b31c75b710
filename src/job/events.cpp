#include "job/events.h"

#include "base/enum_names.h"
#include "base/text.h"
#include "base/value.h"

namespace corral::event {

JournalEntry about(const Record& record, const JournalEvent& event, std::string_view message) {
    JournalEntry entry(event, message);
    entry.field("CORRAL_JOB_ID", record.id.job().text())
        .field("CORRAL_UID", std::to_string(record.uid));
    if (record.id.is_step())
        entry.field("CORRAL_STEP_ID", record.id.text());
    if (record.slurm_job_id)
        entry.field("CORRAL_SLURM_JOB_ID", *record.slurm_job_id);
    if (record.slurm_step_id)
        entry.field("CORRAL_SLURM_STEP_ID", *record.slurm_step_id);
    return entry;
}

void log_start(const Record& record) {
    about(record, started,
          format("{} of {} started: {} on CPUs {}", record.title(), record.user,
                 count_of(static_cast<size_t>(record.ntasks), "task"), record.cpus))
        .send();
}

void log_end(const Record& record) {
    JournalEvent event = record.id.is_step() ? step_ended : job_ended;
    if (record.state != State::Completed)
        event.priority = record.state == State::Lost ? Priority::Warning : Priority::Notice;
    JournalEntry entry =
        about(record, event,
              format("{} ({}) {}{}", record.title(), record.name, name_of(record.state),
                     record.reason ? ": " + *record.reason : ""));
    entry.field("CORRAL_ENDED", record.array ? "array" : record.id.is_step() ? "step" : "job");
    const Value fields = to_value(record);
    for (const auto& [key, value] : fields.object()) {
        if (value.is_null() || key == "uid" || key == "slurm_job_id" || key == "slurm_step_id")
            continue;
        const std::string text = value.is<std::string>() ? value.string() : to_json(value);
        // The journal would cut a long list short, and half of some JSON helps nobody.
        if (value.is<std::string>() || text.size() <= 4096)
            entry.field("CORRAL_" + uppercase(key), text);
    }
    entry.send();
}

} // namespace corral::event
