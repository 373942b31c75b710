#include "job/reservation.h"

#include "base/text.h"

#include <algorithm>

namespace corral {

bool Reservation::is_for(uid_t uid, const std::vector<gid_t>& in_groups) const {
    return uid == 0 || std::ranges::count(users, uid) > 0 ||
           std::ranges::find_first_of(groups, in_groups) != groups.end();
}

std::string Reservation::describe_amounts() const {
    std::vector<std::string> parts(amounts.size());
    std::ranges::transform(amounts, parts.begin(),
                           [](const Amount& each) { return describe(each); });
    return whole_node ? "the whole node" : join(parts, ", ");
}

} // namespace corral
