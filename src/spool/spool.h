// Where markers and records wait on disk until the daemon has put them in the history.
//
//   ID.start    written before anything runs: a line of JSON, and another once it has started
//   ID.reserve  disk space set aside for the record
//   ID.record   the record; whoever renames theirs into place first has written it
//
// A record that the disk refuses goes to the fallback spool, which every call here covers too.
#pragma once

#include "base/directory.h"
#include "base/paths.h"
#include "job/record.h"
#include "spool/fallback_spool.h"
#include "spool/slurm_notes.h"

namespace corral {

class Spool {
public:
    explicit Spool(const Paths& paths)
        : directory_(Directory::create(paths.spool(), 0700)), fallback_(paths.runtime + "/spool"),
          slurm_notes_(paths) {}

    /// Throws if the disk is full or read-only, and then leaves nothing. What Slurm has launched
    /// runs anyway, and so goes without a marker rather than without its keeper.
    void mark(const Record& record) const;
    /// Sets more space aside, for a record that is now known to have this much more than its
    /// marker. Throws if the disk will not give it.
    void make_room(const Record& record, size_t more) const;
    /// Takes a marker back, for what will not run after all. Never throws.
    void unmark(const Id& id) const;
    /// Adds what is known once it has started. A failure only makes a lost record poorer.
    void mark_started(const Record& record) const;
    /// Blocks for the disk.
    void sync_markers(const std::vector<Id>& ids) const;
    /// The same for what has yet to run: if it fails, it throws as mark() does and removes them.
    void secure(const std::vector<Id>& ids) const;

    /// False if there is a record already. Throws if not even the fallback spool takes it.
    bool publish(const Record& record, bool sync) const;
    /// Publishes and logs a record, unless someone else has. Gives the one that counts; `spooled`
    /// is cleared if the disk would not take it.
    Record finish(const Record& record, bool& spooled) const;
    /// What its marker says, if it has one that can be read.
    std::optional<Record> marked(const Id& id) const;
    /// The marker as a lost record, with the cause in its reason.
    Record as_lost(const Id& id) const;

    /// A record that cannot be read is set aside as ID.damaged, and counts as absent.
    std::optional<Record> read(const Id& id) const;
    /// Every id that has a marker or a record and has not been removed, in order.
    std::vector<Id> ids() const;
    /// Files that the disk will not let go of are hidden, and a later ids() tries them again.
    void remove(const Id& id) const;

private:
    [[noreturn]] void refuse(const std::vector<Id>& ids, const Error& error) const;
    bool clear_from_disk(const Id& id) const;
    /// False if files that were removed are still on the disk.
    bool finish_removal(const Id& id) const;

    Directory directory_;
    FallbackSpool fallback_;
    SlurmNotes slurm_notes_;
};

} // namespace corral
