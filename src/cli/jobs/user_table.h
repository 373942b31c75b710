// "corral list --by-user": who holds how much of the node, and whose turn it is.
#pragma once

#include "cli/history/row_writer.h"
#include "cli/jobs/job_table.h"

namespace corral::cli {

class UserTable {
public:
    void add(const View& view);
    /// Even if they have no job.
    void add_user(uid_t uid);
    void print(RowStyle style, const std::vector<UserStanding>& standings) const;

private:
    struct Share {
        uid_t uid = 0;
        std::string user;
        int64_t running = 0;
        int64_t waiting = 0;
        Size held;
    };
    std::map<uid_t, Share> users_;
};

} // namespace corral::cli
