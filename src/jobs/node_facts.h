// What the core asks about the node. None of it depends on the jobs.
#pragma once

#include "scheduler/pool.h"

namespace corral::jobs {

/// Each text completes "waiting for …", and is empty if it does not apply.
struct Conditions {
    /// No job starts.
    std::string closed;
    /// No job starts from the queue.
    std::string booting;
    /// No job starts that would reserve something.
    std::string blocked_by;
    std::optional<Usec> drains_at;
};

class NodeFacts {
public:
    virtual ~NodeFacts() = default;

    virtual const Hardware& hardware() const = 0;
    virtual const NodeConfig& config() const = 0;
    virtual Conditions conditions() const = 0;
    /// Null while they are not known.
    virtual const UserLimits* limits_of(uid_t uid) = 0;
    /// All that the user is known to be in.
    virtual std::vector<gid_t> groups_of(uid_t uid) = 0;
    /// What that user's jobs wait for, if it is their account.
    virtual std::string objection_to(uid_t uid) = 0;
    /// For an element of an array. It may throw.
    virtual Id take_id() = 0;
};

} // namespace corral::jobs
