// Clients that wait on a socket, and so need no connection to the bus meanwhile.
#pragma once

#include "base/event_loop.h"
#include "base/fd.h"
#include "job/id.h"

#include <array>
#include <list>
#include <map>

namespace corral {

enum class Occasion { Change, End, Idle };

constexpr auto names_of(Occasion) {
    return std::to_array<std::string_view>({"change", "end", "idle"});
}

class Watchers {
public:
    struct Wish {
        Occasion occasion;
        Id id;
    };

    explicit Watchers(EventLoop& loop) : loop_(loop) {}

    /// Gives the client's end. Throws if there are too many, or the user has.
    Fd add(uid_t uid, const Wish& wish);
    /// The client's end, for what has happened already.
    static Fd fulfilled();
    /// Tells those whose wish has come true, and hangs up on them.
    void tell(const std::function<bool(const Wish&)>& has_happened);

private:
    struct Watcher {
        uid_t uid;
        Wish wish;
        Fd socket;
        Watch hang_up;
    };
    using Position = std::list<Watcher>::iterator;
    Position remove(Position watcher);

    EventLoop& loop_;
    std::list<Watcher> watchers_;
    std::map<uid_t, size_t> counts_;
};

} // namespace corral
