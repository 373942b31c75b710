#include "accounts/lookup.h"

#include <grp.h>
#include <pwd.h>
#include <shadow.h>

#include <algorithm>

namespace corral {
namespace {

/// Calls getpwuid_r or its like with ever more room.
template <class Item, class Key>
bool ask_nss(int (*ask)(Key, Item*, char*, size_t, Item**), std::type_identity_t<Key> key,
             Item& item, std::vector<char>& room) {
    Item* found = nullptr;
    for (room.resize(4096); ask(key, &item, room.data(), room.size(), &found) == ERANGE;)
        room.resize(room.size() * 4);
    return found != nullptr;
}

} // namespace

Identity look_up_identity(uid_t uid) {
    std::vector<char> room;
    passwd user{};
    if (!ask_nss(getpwuid_r, uid, user, room))
        fail(ErrorKind::NotFound, "no user has the uid {}", uid);
    Identity identity{uid,          user.pw_gid, std::vector<gid_t>(64),
                      user.pw_name, user.pw_dir, *user.pw_shell ? user.pw_shell : "/bin/sh"};
    int count = static_cast<int>(identity.groups.size());
    while (getgrouplist(identity.name.c_str(), identity.gid, identity.groups.data(), &count) < 0)
        identity.groups.resize(static_cast<size_t>(count));
    identity.groups.resize(static_cast<size_t>(count));
    return identity;
}

message::Account look_up_account(const message::AskAccount& question) {
    message::Account account{question.uid};
    Identity identity;
    std::vector<char> room;
    try {
        identity = look_up_identity(question.uid);
        for (const std::string& name : question.groups) {
            if (group found{}; !ask_nss(getgrnam_r, name.c_str(), found, room))
                account.missing_groups.push_back(name);
            else if (std::ranges::count(identity.groups, found.gr_gid) > 0)
                account.groups.push_back(name);
        }
        spwd shadow{};
        account.expired = ask_nss(getspnam_r, identity.name.c_str(), shadow, room) &&
                          shadow.sp_expire >= 0 && shadow.sp_expire <= wall_now() / 24h;
        // A directory that fails gives no groups, and no error. So see that it is still there.
        if (passwd again{}; ask_nss(getpwuid_r, question.uid, again, room))
            account.identity = std::move(identity);
    } catch (const Error&) { // It has no identity.
    }
    return account;
}

} // namespace corral
