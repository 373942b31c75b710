#include "job/journal_output.h"

#include "base/journal_reader.h"
#include "base/text.h"
#include "job/events.h"

namespace corral {

JournalOutput read_journal_output(const Id& step, uid_t owner, const std::string& cursor) {
    constexpr size_t enough = 1 << 20;
    // _UID comes from the kernel, so nobody else can add lines to this output.
    JournalReader journal({format("MESSAGE_ID={}", event::output.message_id),
                           format("CORRAL_STEP_ID={}", step), format("_UID={}", owner)});
    JournalOutput output{"", cursor};
    for (bool found = journal.next_after(cursor); found;
         found = output.text.size() < enough && journal.next()) {
        std::vector<std::string> lines = split(journal.field("MESSAGE"), '\n');
        for (std::string& line : lines)
            line = printable(line);
        output.text += join(lines, "\n") + (journal.field("CORRAL_CONTINUED").empty() ? "\n" : "");
        output.cursor = journal.cursor();
    }
    return output;
}

} // namespace corral
