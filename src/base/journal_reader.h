// Reads those entries of this machine's journal that match.
#pragma once

#include "base/duration.h"

#include <memory>
#include <vector>

struct sd_journal;

namespace corral {

class JournalReader {
public:
    /// Each is like "FIELD=value". An entry must have one of the values of each field.
    explicit JournalReader(const std::vector<std::string>& matches);

    void go_to_end();
    /// Goes to the first entry after that of the cursor; with an empty one, to the first of all.
    bool next_after(const std::string& cursor);
    bool next();
    bool previous();

    /// Of the current entry; empty if it has none. It lasts until the next call.
    std::string_view field(const char* name) const;
    Usec time() const;
    std::string cursor() const;

private:
    std::unique_ptr<sd_journal, void (*)(sd_journal*)> journal_;
};

} // namespace corral
