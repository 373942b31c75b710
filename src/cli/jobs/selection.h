// Which jobs a command means, by the filters that corral's commands and Slurm's share.
#pragma once

#include "cli/node_client.h"

#include <set>

namespace corral::cli {

/// All that are given must hold.
struct Selection {
    bool has_filters() const { return mine || users || !names.empty(); }
    bool admits(const Record& record) const;
    /// For NodeClient::list(): what the daemon can leave out by itself. It is brief.
    NodeClient::Filter listing() const;

    /// Adds a name or a number to `users`. Throws if it is nobody's, and that then admits no job.
    void add_user(const std::string& user);

    /// The daemon applies this one, since with -H only it knows who is calling.
    bool mine = false;
    std::optional<std::set<uid_t>> users;
    std::vector<std::string> names;
    /// Set where the ids that a command was given all lie in one job.
    std::optional<Id> only_job;
    bool wants_waiting = true;
};

} // namespace corral::cli
