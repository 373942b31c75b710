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

    /// Readable when there may be new entries. Call refresh() then.
    int changes() const;
    void refresh();

    void go_to_end();
    bool next();
    bool previous();

    /// Of the current entry; empty if it has none. It lasts until the next call.
    std::string_view field(const char* name) const;
    Usec time() const;

private:
    std::unique_ptr<sd_journal, void (*)(sd_journal*)> journal_;
};

} // namespace corral
