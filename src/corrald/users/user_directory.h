// Users' names and accounts, and the limits that follow from their groups.
//
// NSS can hang, so each lookup has a thread of its own, which nothing ever waits for.
#pragma once

#include "base/channel.h"
#include "job/config.h"

namespace corral {

class UserDirectory {
public:
    /// `learned` is called when some user's limits may have changed.
    UserDirectory(EventLoop& loop, const NodeConfig& config, EventLoop::Callback learned)
        : loop_(loop), config_(config), learned_(std::move(learned)) {}

    /// The latest that are known; null before the first lookup has ended. Only a configuration with
    /// [User] or [Group] sections needs one.
    const UserLimits* limits_of(uid_t uid);
    /// Calls back once those are up to date, or the lookup has taken too long.
    void with_limits(uid_t uid, EventLoop::Callback then);
    /// Gives the name; or the number, if the lookup takes more than a moment.
    void with_name(uid_t uid, std::function<void(const std::string&)> then);
    /// The latest that is known, or else the number. It starts a lookup if one is due.
    std::string name_of(uid_t uid);
    /// Asks afresh. Gives why no job of that user may start; or nothing, if one may.
    void check_account(uid_t uid, std::function<void(const std::string& objection)> then);
    /// After each load of the configuration.
    void forget_limits();

private:
    struct User {
        std::string name;
        std::string objection;
        std::optional<UserLimits> limits;
        std::optional<Usec> looked_up;
        std::unique_ptr<Channel> lookup;
        std::vector<EventLoop::Callback> waiting;
        Watch patience;
    };
    User& refresh(uid_t uid);
    void await(uid_t uid, Usec patience, EventLoop::Callback then);
    void stop_waiting(User& user);

    EventLoop& loop_;
    const NodeConfig& config_;
    EventLoop::Callback learned_;
    UserLimits node_limits_;
    std::map<uid_t, User> users_;
};

} // namespace corral
