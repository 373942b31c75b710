// The users that a job keeper has looked up. Each lookup is a timed child, since NSS can hang.
#pragma once

#include "keeper/process/timed_child.h"
#include "protocol/messages.h"

namespace corral {

class Identities {
public:
    /// Gets the identity; or null, and why.
    using Found = std::function<void(const Identity*, const std::string& failure)>;

    Identities(EventLoop& loop, Reaper& reaper) : loop_(loop), reaper_(reaper) {}

    /// Calls back at once if the user is known.
    void look_up(uid_t uid, Found found);
    const Identity* known(uid_t uid) const;
    void learn(const Identity& identity) { known_[identity.uid] = identity; }
    bool busy() const { return !lookups_.empty(); }
    /// Everyone. Whoever is waiting is never called back.
    void forget();

private:
    struct Lookup {
        std::optional<TimedChild> child;
        std::vector<Found> waiting;
    };
    void finish(uid_t uid, const TimedChild::Result& result);

    EventLoop& loop_;
    Reaper& reaper_;
    std::map<uid_t, Identity> known_;
    std::map<uid_t, Lookup> lookups_;
};

} // namespace corral
