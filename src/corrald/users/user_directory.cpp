#include "corrald/users/user_directory.h"

#include <grp.h>
#include <pwd.h>
#include <shadow.h>

#include <algorithm>
#include <thread>

namespace corral {
namespace {

constexpr Usec lookup_lifetime = 1min;

struct Membership {
    static constexpr const char* type = "membership";
    std::string name;
    std::vector<std::string> groups;
    std::string objection = {};

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("groups", self.groups);
        visit("objection", self.objection);
    }
};

/// Calls getpwuid_r or its like with ever more room.
template <class Item, class Key>
bool ask_nss(int (*ask)(Key, Item*, char*, size_t, Item**), std::type_identity_t<Key> key,
             Item& item, std::vector<char>& room) {
    Item* found = nullptr;
    for (room.resize(4096); ask(key, &item, room.data(), room.size(), &found) == ERANGE;)
        room.resize(room.size() * 4);
    return found != nullptr;
}

bool has_expired(const std::string& name) {
    std::vector<char> room;
    spwd shadow{};
    return ask_nss(getspnam_r, name.c_str(), shadow, room) && shadow.sp_expire >= 0 &&
           shadow.sp_expire <= wall_now() / 24h;
}

/// The user's name, and which of those groups they are in.
Membership look_up_membership(uid_t uid, std::vector<std::string> groups) {
    std::vector<char> room;
    passwd user{};
    if (!ask_nss(getpwuid_r, uid, user, room))
        return {std::to_string(uid), {}, "its user's account was not found"};
    const std::string name = user.pw_name;
    std::vector<gid_t> gids(64);
    int count = groups.empty() ? 0 : static_cast<int>(gids.size());
    while (count > 0 && getgrouplist(name.c_str(), user.pw_gid, gids.data(), &count) < 0)
        gids.resize(static_cast<size_t>(count));
    gids.resize(static_cast<size_t>(count));
    std::erase_if(groups, [&](const std::string& each) {
        group found{};
        return !ask_nss(getgrnam_r, each.c_str(), found, room) ||
               std::ranges::count(gids, found.gr_gid) == 0;
    });
    return {name, std::move(groups), has_expired(name) ? "its user's account had expired" : ""};
}

} // namespace

UserDirectory::User& UserDirectory::refresh(uid_t uid) {
    User& user = users_[uid];
    if (user.lookup || user.looked_up > monotonic_now() - lookup_lifetime)
        return user;
    std::vector<std::string> groups;
    groups.reserve(config_.groups.size());
    for (const auto& [name, section] : config_.groups)
        groups.push_back(name);
    auto [ours, theirs] = make_socket_pair();
    std::thread([uid, groups, socket = std::move(theirs)] {
        send_or_drop(socket.get(), Message::of(look_up_membership(uid, groups)));
    }).detach();
    const auto take = [this, &user](const Message& message) {
        const Membership found = message.as<Membership>().value();
        user.name = found.name;
        user.objection = found.objection;
        user.limits = config_.limits_of(found.name, found.groups);
        user.looked_up = monotonic_now();
        user.lookup.reset();
        stop_waiting(user);
        learned_();
    };
    user.lookup =
        std::make_unique<Channel>(loop_, std::move(ours), take, [&user] { user.lookup.reset(); });
    return user;
}

void UserDirectory::await(uid_t uid, Usec patience, EventLoop::Callback then) {
    User& user = refresh(uid);
    if (!user.lookup)
        return then();
    if (user.waiting.empty())
        user.patience = loop_.after(patience, [this, &user] { stop_waiting(user); });
    user.waiting.push_back(std::move(then));
}

void UserDirectory::stop_waiting(User& user) {
    user.patience.reset();
    for (const EventLoop::Callback& then : std::exchange(user.waiting, {}))
        loop_.guard(then);
}

const UserLimits* UserDirectory::limits_of(uid_t uid) {
    if (config_.users.empty() && config_.groups.empty())
        return &node_limits_;
    const User& user = refresh(uid);
    return user.limits ? &*user.limits : nullptr;
}

void UserDirectory::with_limits(uid_t uid, EventLoop::Callback then) {
    if (config_.users.empty() && config_.groups.empty())
        return then();
    await(uid, 10s, std::move(then));
}

std::string UserDirectory::name_of(uid_t uid) {
    const std::string& name = refresh(uid).name;
    return name.empty() ? std::to_string(uid) : name;
}

void UserDirectory::with_name(uid_t uid, std::function<void(const std::string&)> then) {
    await(uid, 1s, [this, uid, give = std::move(then)] { give(name_of(uid)); });
}

void UserDirectory::check_account(uid_t uid, std::function<void(const std::string&)> then) {
    users_[uid].looked_up.reset();
    await(uid, 10s, [this, uid, give = std::move(then)] { give(users_.at(uid).objection); });
}

void UserDirectory::forget_limits() {
    node_limits_ = config_.limits_of({}, {});
    for (auto& [uid, user] : users_) {
        user.limits.reset();
        user.looked_up.reset();
        // One that is under way asks about the old configuration's groups.
        if (std::exchange(user.lookup, nullptr))
            refresh(uid);
    }
}

} // namespace corral
