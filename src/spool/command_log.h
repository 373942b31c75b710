// The spool of a sweep's commands, which come too fast for a file each.
//
// ID.commands/ holds numbered segments, with a line of JSON for each start and each record. Only
// the last is still written to, and it begins with the starts of the commands then running.
#pragma once

#include "base/directory.h"
#include "job/record.h"

#include <functional>
#include <map>

namespace corral {

/// A command's record, as far as it follows from the sweep's.
Record describe_command(const Record& sweep, int index, const std::string& line);

/// Each call throws if the disk will not take it.
class CommandLog {
public:
    CommandLog(const std::string& spool, const Id& sweep);

    void started(const Record& command);
    void ended(const Record& command);
    /// Records that the daemon cannot take until the next rotate().
    int unfiled() const { return unfiled_; }
    void rotate();

private:
    Directory directory_;
    Fd segment_;
    int segments_ = 0;
    int unfiled_ = 0;
    std::map<Id, std::string> running_;
};

/// Makes all that has been logged survive a power loss. Blocks for the disk.
void sync_commands(const std::string& spool, const Id& sweep);

/// Removes the log of a sweep whose commands have been filed. False if the disk will not have it.
bool remove_commands(const std::string& spool, const Id& sweep);

/// Gives the records of each closed segment to `file`, and then removes it. With the record of a
/// sweep that has ended, it takes the last one too, in which a start without an end is `lost`.
/// A segment that cannot be removed is given again the next time.
void collect_commands(const std::string& spool, const Id& sweep, const Record* ended,
                      const std::function<void(const std::vector<Record>&)>& file);

} // namespace corral
