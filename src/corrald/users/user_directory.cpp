#include "corrald/users/user_directory.h"

#include "corrald/units/units.h"

#include <algorithm>

namespace corral {
namespace {

constexpr Usec lookup_lifetime = 1min;
constexpr Usec lookup_retry = 2s;
constexpr const char* users_subject = "the user directory";

} // namespace

bool UserDirectory::needs_groups() const {
    return !services_.config.users.empty() || !groups_.empty();
}

void UserDirectory::start_service() {
    auto [ours, theirs] = make_socket_pair();
    service_.emplace(
        services_.loop, std::move(ours),
        [this](const Message& reply) {
            if (const auto account = reply.as<message::Account>())
                on_account(*account);
        },
        [this] {
            service_.reset();
            std::vector<User*> unanswered;
            for (auto& [uid, user] : users_)
                if (user.asking)
                    unanswered.push_back(&user);
            for (User* user : unanswered)
                finish_lookup(*user,
                              "corral-users has failed (see \"journalctl -u 'corral-users-*'\")");
        });
    // If it cannot be started, its end of the socket closes.
    services_.systemd.start(units::user_lookups(services_.mode, std::move(theirs)), {},
                            [](const Error* error) {
                                if (error)
                                    log(Priority::Warning, "{}", error->what());
                            });
}

UserDirectory::User& UserDirectory::refresh(uid_t uid, Usec lifetime) {
    User& user = users_[uid];
    if (user.asking ||
        user.looked_up >
            monotonic_now() - (user.trouble.empty() ? lifetime : std::min<Usec>(lifetime, 1s)))
        return user;
    if (!service_)
        start_service();
    service_->send(message::AskAccount{uid, groups_});
    user.asking = true;
    return user;
}

void UserDirectory::on_account(const message::Account& account) {
    User& user = users_.at(account.uid);
    user.expired = account.expired;
    if (!account.identity)
        return finish_lookup(user, format("uid {} is not found", account.uid));
    user.identity = account.identity;
    for (const std::string& name : groups_) {
        if (std::ranges::count(account.missing_groups, name) == 0)
            groups_found_.insert(name);
        else if (groups_found_.contains(name) &&
                 (!user.limits || std::ranges::count(user.groups, name) > 0))
            return finish_lookup(user, format("the group {} is no longer found", name));
    }
    user.groups = account.groups;
    user.limits = services_.config.limits_of(account.identity->name, account.groups);
    finish_lookup(user, {});
}

void UserDirectory::finish_lookup(User& user, std::string trouble) {
    const bool was_barred = user.is_barred;
    const bool had_trouble = !user.trouble.empty();
    user.asking = false;
    user.looked_up = monotonic_now();
    user.trouble = std::move(trouble);
    user.is_barred = user.is_barred && (user.expired || !user.trouble.empty());
    stop_waiting(user, Usec::max());
    if (was_barred || had_trouble || !user.trouble.empty())
        review_troubles();
    if (was_barred || needs_groups())
        handlers_.learned();
}

/// Shows them as a fault, and asks again about those whose jobs wait for it.
void UserDirectory::review_troubles() {
    std::vector<uid_t> troubled;
    std::string fault;
    for (auto& [uid, user] : users_) {
        const bool is_stuck = user.is_barred || (needs_groups() && !user.trouble.empty());
        if (!is_stuck || !handlers_.has_jobs(uid)) {
            user.is_barred = false;
            continue;
        }
        troubled.push_back(uid);
        if (fault.empty() && !user.trouble.empty())
            fault = format("the jobs of uid {} wait, since {}", uid, user.trouble);
    }
    if (fault.empty())
        services_.faults.clear(users_subject);
    else
        services_.faults.report(users_subject, fault);
    if (troubled.empty() || retry_)
        return;
    retry_ = services_.loop.after(lookup_retry, [this, troubled] {
        retry_.reset();
        for (const uid_t uid : troubled)
            refresh(uid, 0us);
        review_troubles();
    });
}

void UserDirectory::await(uid_t uid, Usec lifetime, Usec patience, EventLoop::Callback then) {
    User& user = refresh(uid, lifetime);
    if (!user.asking)
        return then();
    user.waiting.emplace(monotonic_now() + patience, std::move(then));
    stop_waiting(user, Usec::min());
}

void UserDirectory::stop_waiting(User& user, Usec until) {
    std::vector<EventLoop::Callback> due;
    while (!user.waiting.empty() && user.waiting.begin()->first <= until)
        due.push_back(std::move(user.waiting.extract(user.waiting.begin()).mapped()));
    user.patience.reset();
    if (!user.waiting.empty())
        user.patience =
            services_.loop.after(user.waiting.begin()->first - monotonic_now(),
                                 [this, &user] { stop_waiting(user, monotonic_now()); });
    for (const EventLoop::Callback& then : due)
        services_.loop.guard(then);
}

const UserLimits* UserDirectory::limits_of(uid_t uid) {
    if (!needs_groups())
        return &node_limits_;
    const User& user = refresh(uid, lookup_lifetime);
    return user.limits ? &*user.limits : nullptr;
}

void UserDirectory::with_limits(uid_t uid, EventLoop::Callback then) {
    if (!needs_groups())
        return then();
    await(uid, lookup_lifetime, 10s, std::move(then));
}

std::string UserDirectory::name_of(uid_t uid) {
    const auto& identity = refresh(uid, lookup_lifetime).identity;
    return identity ? identity->name : std::to_string(uid);
}

std::vector<gid_t> UserDirectory::groups_of(uid_t uid) {
    const auto& identity = refresh(uid, lookup_lifetime).identity;
    std::vector<gid_t> groups = identity ? identity->groups : std::vector<gid_t>();
    if (identity)
        groups.push_back(identity->gid);
    return groups;
}

void UserDirectory::with_groups(uid_t uid, EventLoop::Callback then) {
    await(uid, 1s, 10s, std::move(then));
}

void UserDirectory::with_names(std::set<uid_t> uids, EventLoop::Callback then) {
    if (uids.empty())
        return then();
    const uid_t first = uids.extract(uids.begin()).value();
    await(first, lookup_lifetime, 1s, [=, this] { with_names(uids, then); });
}

void UserDirectory::with_present_name(uid_t uid, std::function<void(const std::string&)> then) {
    // No account is deleted, made anew and used within so short a time.
    await(uid, 100ms, 1s, [this, uid, give = std::move(then)] {
        const User& user = users_.at(uid);
        give(user.asking || !user.trouble.empty() ? "" : user.identity.value().name);
    });
}

void UserDirectory::check_account(uid_t uid, std::function<void(const Identity*)> then) {
    await(uid, -1us, 10s, [this, uid, give = std::move(then)] {
        User& user = users_.at(uid);
        if (user.asking)
            user.trouble = format("the lookup of uid {} takes too long", uid);
        if (user.trouble.empty() && !user.expired)
            return give(&user.identity.value());
        user.is_barred = true;
        review_troubles();
        give(nullptr);
    });
}

std::string UserDirectory::objection_to(uid_t uid) const {
    const auto found = users_.find(uid);
    if (found == users_.end())
        return {};
    const User& user = found->second;
    if (!user.trouble.empty() && (user.is_barred || (needs_groups() && !user.limits)))
        return "the user directory: " + user.trouble;
    return user.is_barred ? "its user's account, which has expired" : "";
}

void UserDirectory::forget_limits() {
    node_limits_ = services_.config.limits_of({}, {});
    groups_found_.clear();
    const std::vector<std::string> groups = services_.config.named_groups();
    // The lookups that are under way would then ask about the wrong groups.
    const bool starts_anew = std::exchange(groups_, groups) != groups;
    if (starts_anew)
        service_.reset();
    for (auto& [uid, user] : users_) {
        user.limits.reset();
        user.looked_up.reset();
        if (starts_anew && std::exchange(user.asking, false))
            refresh(uid, 0us);
    }
}

} // namespace corral
