// Users' names and accounts, and the limits that follow from their groups.
//
// corral-users does the lookups. NSS cannot tell a user who is gone from a directory that is down,
// so nothing is given up on a failed one: the user's jobs wait, and it is tried again.
#pragma once

#include "corrald/services.h"
#include "protocol/accounts.h"

namespace corral {

class UserDirectory {
public:
    struct Handlers {
        /// Some user's limits or objection may have changed.
        EventLoop::Callback learned;
        std::function<bool(uid_t)> has_jobs;
    };

    UserDirectory(const NodeServices& services, Handlers handlers)
        : services_(services), handlers_(std::move(handlers)) {}

    /// The latest that are known; null before a lookup has succeeded. Only a configuration that
    /// names users or groups needs one.
    const UserLimits* limits_of(uid_t uid);
    /// Calls back once those are up to date, or the lookup has failed or taken too long.
    void with_limits(uid_t uid, EventLoop::Callback then);
    /// The same two for all of the user's groups, which are always looked up.
    std::vector<gid_t> groups_of(uid_t uid);
    void with_groups(uid_t uid, EventLoop::Callback then);
    /// The latest that is known, or else the number. It starts a lookup if one is due.
    std::string name_of(uid_t uid);
    /// Calls back once they are known, or after a moment.
    void with_names(std::set<uid_t> uids, EventLoop::Callback then);
    /// Gives the name that the uid has just now; empty if that cannot be found out in a moment.
    void with_present_name(uid_t uid, std::function<void(const std::string&)> then);

    /// Asks afresh. Gives null if no job of that user may start, and objection_to() then says why.
    void check_account(uid_t uid, std::function<void(const Identity*)> then);
    /// What the user's jobs wait for, from a failed check until a lookup succeeds.
    std::string objection_to(uid_t uid) const;
    /// After each load of the configuration.
    void forget_limits();

private:
    struct User {
        std::optional<Identity> identity;
        std::optional<UserLimits> limits;
        /// Those that its limits follow from.
        std::vector<std::string> groups;
        /// What was wrong with the latest lookup.
        std::string trouble;
        bool expired = false;
        bool is_barred = false;
        std::optional<Usec> looked_up;
        bool asking = false;
        std::multimap<Usec, EventLoop::Callback> waiting; ///< By when their patience ends.
        Watch patience;
    };
    bool needs_groups() const;
    User& refresh(uid_t uid, Usec lifetime);
    void await(uid_t uid, Usec lifetime, Usec patience, EventLoop::Callback then);
    void stop_waiting(User& user, Usec until);
    void start_service();
    void on_account(const message::Account& account);
    void finish_lookup(User& user, std::string trouble);
    void review_troubles();

    const NodeServices& services_;
    Handlers handlers_;
    std::optional<Channel> service_;
    UserLimits node_limits_;
    std::map<uid_t, User> users_;
    /// Those that the configuration names.
    std::vector<std::string> groups_;
    /// Those of them that have been found. One that is then missing may only be out
    /// of reach, and its members' caps must not lapse. So all wait but known outsiders.
    std::set<std::string> groups_found_;
    Watch retry_;
};

} // namespace corral
