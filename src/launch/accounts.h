// The users that a job keeper has looked up. Each lookup is an errand, since NSS can hang.
#pragma once

#include "job/messages.h"
#include "launch/errand.h"

namespace corral {

class Accounts {
public:
    /// Gets the account; or null, and why.
    using Found = std::function<void(const Account*, const std::string& failure)>;

    Accounts(EventLoop& loop, Reaper& reaper) : loop_(loop), reaper_(reaper) {}

    /// Calls back at once if the user is known.
    void look_up(uid_t uid, Found found);
    const Account* known(uid_t uid) const;
    bool busy() const { return !lookups_.empty(); }
    /// Everyone. Whoever is waiting is never called back.
    void forget();

private:
    struct Lookup {
        std::optional<Errand> errand;
        std::vector<Found> waiting;
    };
    void finish(uid_t uid, const Errand::Result& result);

    EventLoop& loop_;
    Reaper& reaper_;
    std::map<uid_t, Account> known_;
    std::map<uid_t, Lookup> lookups_;
};

} // namespace corral
