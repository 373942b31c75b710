// A socket of the daemon's, at which each caller's first packet says what it wants.
#pragma once

#include "base/event_loop.h"
#include "base/socket.h"

#include <sys/socket.h>

#include <list>
#include <map>

namespace corral {

class Listener {
public:
    struct Rules {
        std::string path;
        mode_t mode;
        size_t largest_packet;
        /// Gets how many of that user's connections have said nothing yet. False hangs up.
        std::function<bool(uid_t user, size_t silent)> admits;
        /// Later packets are still in the socket.
        std::function<void(const ucred& caller, Packet first, Fd socket)> heard;
    };

    Listener(EventLoop& loop, Rules rules);

private:
    struct Caller {
        Fd socket;
        Watch watch = {};
    };

    void accept();
    void read(const ucred& who, std::list<Caller>::iterator caller);

    EventLoop& loop_;
    Rules rules_;
    Fd listener_;
    Watch listening_;
    std::map<uid_t, std::list<Caller>> callers_;
};

} // namespace corral
