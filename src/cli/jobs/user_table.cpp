#include "cli/jobs/user_table.h"

#include "cli/describe.h"
#include "job/index_set.h"

#include <algorithm>

namespace corral::cli {

void UserTable::add(const View& view) {
    const Record& record = view.record;
    if (record.id.is_step())
        return;
    Share& share = users_[record.uid];
    share.uid = record.uid;
    if (share.user.empty())
        share.user = owner_of(view);
    if (record.array) {
        share.waiting += IndexSet::parse(record.array->waiting).size();
    } else if (view.state == "pending") {
        ++share.waiting;
    } else {
        ++share.running;
        share.held += size_of(view);
    }
}

void UserTable::add_user(uid_t uid) {
    users_.try_emplace(uid, Share{uid, user_name(uid), 0, 0, {}});
}

void UserTable::print(RowStyle style, const std::vector<UserStanding>& standings) const {
    std::vector<Share> shares;
    shares.reserve(users_.size());
    for (const auto& [uid, share] : users_)
        shares.push_back(share);
    std::ranges::stable_sort(shares, std::greater(),
                             [](const Share& each) { return each.held.cpus; });
    RowWriter writer(
        style,
        {"~USER", ">RUNNING", ">CPUS", ">MEM", ">GPUS", ">WAITING", ">TURN", ">USE", ">WEIGHT"},
        true);
    for (const Share& share : shares) {
        const auto found = std::ranges::find(standings, share.uid, &UserStanding::uid);
        const UserStanding standing = found == standings.end() ? UserStanding() : *found;
        Value json;
        json.set("user", share.user).set("running_jobs", share.running);
        json.set("cpus", share.held.cpus).set("memory_bytes", to_value(share.held.memory));
        json.set("gpus", share.held.gpus).set("waiting_jobs", share.waiting);
        json.set("turn", standing.turn).set("recent_use_usec", to_value(standing.recent_use));
        json.set("weight", standing.weight);
        writer.add(json, [&] {
            return std::vector{share.user,
                               std::to_string(share.running),
                               std::to_string(share.held.cpus),
                               show(share.held.memory),
                               show_gpus(share.held.gpus),
                               std::to_string(share.waiting),
                               std::to_string(standing.turn),
                               format("{:.1f}h", to_seconds(standing.recent_use) / 3600),
                               format("{:g}", standing.weight)};
        });
    }
    writer.finish();
}

} // namespace corral::cli
