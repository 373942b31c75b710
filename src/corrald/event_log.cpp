#include "corrald/event_log.h"

#include "base/journal_reader.h"
#include "base/text.h"
#include "corrald/mail/notifier.h"
#include "job/events.h"

#include <unistd.h>

#include <algorithm>

namespace corral {

Value read_event_log(const Id& job, std::optional<uid_t> owner) {
    constexpr size_t most_entries = 1000;
    // _UID comes from the kernel, so no user can add to the log.
    std::vector<std::string> matches{format("CORRAL_JOB_ID={}", job), format("_UID={}", geteuid())};
    if (owner)
        matches.push_back(format("CORRAL_UID={}", *owner));
    for (const JournalEvent& told :
         {event::submitted, event::pending, event::started, event::controlled, event::step_ended,
          event::job_ended, event::keeper_died, event::stepd_died, event::unkillable,
          event::hook_failed, event::notify_failed, event::gpus_idle, event::fault})
        matches.push_back(format("MESSAGE_ID={}", told.message_id));
    JournalReader journal(matches);
    Value::Array entries;
    for (journal.go_to_end(); entries.size() < most_entries && journal.previous();)
        entries.push_back(Value()
                              .set("time_usec", journal.time().count())
                              .set("message_id", std::string(journal.field("MESSAGE_ID")))
                              .set("message", std::string(journal.field("MESSAGE"))));
    std::ranges::reverse(entries);
    return entries;
}

} // namespace corral
