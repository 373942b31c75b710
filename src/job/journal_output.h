// Reads back what a step has written to the journal.
#pragma once

#include "job/id.h"

#include <sys/types.h>

namespace corral {

struct JournalOutput {
    std::string text; ///< About a megabyte at the most. Empty if nothing is new.
    std::string cursor;
};

/// What follows the cursor, which is empty at first. It blocks.
JournalOutput read_journal_output(const Id& step, uid_t owner, const std::string& cursor);

} // namespace corral
