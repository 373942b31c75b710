// Where a record waits that the state disk has refused. It is in memory, so it outlasts the daemon
// but not a reboot, and it is made only when it is needed.
//
//   ID.record   the record
//   ID.filed    the history has the record, but the spool would not let go of its files
#pragma once

#include "base/directory.h"
#include "job/id.h"

#include <functional>

namespace corral {

class FallbackSpool {
public:
    explicit FallbackSpool(std::string path) : path_(std::move(path)) {}

    const std::string& path() const { return path_; }
    std::optional<Directory> open() const { return Directory::open_if_exists(path_); }
    Directory create() const { return Directory::create(path_, 0700); }

    /// Whether its record is here, or has been filed.
    bool knows(const Id& id) const;
    void remove_record(const Id& id) const;
    void note_filed(const Id& id) const;
    /// If it is noted as filed, and `clear` can remove its files from the spool, drops the note.
    /// False if the note stays.
    bool settle(const Id& id, const std::function<bool()>& clear) const;

private:
    std::string path_;
};

} // namespace corral
