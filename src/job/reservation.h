// Resources that are booked for some users, for a time.
#pragma once

#include "base/duration.h"
#include "job/amounts.h"

#include <sys/types.h>

#include <optional>

namespace corral {

struct Reservation {
    /// Jobs know it by this, so that a later one of the same name is not theirs.
    int64_t serial = 0;
    std::string name;
    Usec start{};
    Usec end{};
    /// It keeps out every other job, even one that holds nothing.
    bool whole_node = false;
    Amounts amounts = {};
    std::vector<uid_t> users = {};
    std::vector<gid_t> groups = {};
    /// It is deleted once it has had no job for so long.
    std::optional<Usec> lapse = {};

    /// The planned drain is one, which no job can name.
    bool is_drain() const { return serial == 0; }
    bool covers(Usec moment) const { return start <= moment && moment < end; }
    bool is_for(uid_t uid, const std::vector<gid_t>& in_groups) const;
    /// "2 GPUs, 8 CPUs".
    std::string describe_amounts() const;

    static void fields(auto& self, auto&& visit) {
        visit("serial", self.serial);
        visit("name", self.name);
        visit("start_usec", self.start);
        visit("end_usec", self.end);
        visit("whole_node", self.whole_node);
        visit("amounts", self.amounts);
        visit("uids", self.users);
        visit("gids", self.groups);
        visit("lapse_usec", self.lapse);
    }
};

} // namespace corral
