// Where markers and records wait on disk until the daemon has put them in the history.
//
//   ID.start    written before anything runs: a line of JSON, and another once it has started
//   ID.reserve  disk space set aside for the record
//   ID.record   the record; whoever renames theirs into place first has written it
#pragma once

#include "base/directory.h"
#include "base/paths.h"
#include "job/record.h"

namespace corral {

class Spool {
public:
    explicit Spool(const std::string& path) : directory_(Directory::create(path, 0700)) {}
    explicit Spool(const Paths& paths) : Spool(paths.spool()) {}

    /// Throws if the disk is full or read-only, and then leaves nothing.
    void mark(const Record& record) const;
    /// Takes a marker back, for what will not run after all. Never throws.
    void unmark(const Id& id) const;
    /// Adds what is known once it has started. A failure only makes a lost record poorer.
    void mark_started(const Record& record) const;
    /// Blocks for the disk.
    void sync_markers(const std::vector<Id>& ids) const;
    /// The same for what has yet to run: if it fails, it throws as mark() does and removes them.
    void secure(const std::vector<Id>& ids) const;

    /// False if there is a record already.
    bool publish(const Record& record, bool sync) const;
    /// Publishes and logs a record, unless someone else has. Gives the one that counts; `spooled`
    /// is cleared if the disk would not take it.
    Record finish(const Record& record, bool& spooled) const;
    /// The marker as a lost record, with the cause in its reason.
    Record as_lost(const Id& id) const;

    /// A record that cannot be read is set aside as ID.damaged, and counts as absent.
    std::optional<Record> read(const Id& id) const;
    /// Every id that has a marker or a record, in order.
    std::vector<Id> ids() const;
    void remove(const Id& id) const;

private:
    [[noreturn]] void refuse(const std::vector<Id>& ids, const Error& error) const;

    Directory directory_;
};

} // namespace corral
