#include "cli/jobs/selection.h"

#include "cli/describe.h"

#include <algorithm>

namespace corral::cli {

bool Selection::admits(const Record& record) const {
    return (!users || users->contains(record.uid)) &&
           (names.empty() || std::ranges::count(names, record.name) > 0);
}

NodeClient::Filter Selection::listing() const {
    return {only_job, mine, wants_waiting, true};
}

void Selection::add_user(const std::string& user) {
    std::set<uid_t>& known = users ? *users : users.emplace();
    known.insert(parse_user(user));
}

} // namespace corral::cli
