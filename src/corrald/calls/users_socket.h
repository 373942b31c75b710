// The socket at which users' commands call without the bus (see protocol/socket_call.h).
#pragma once

#include "corrald/calls/readings.h"
#include "corrald/sockets/socket_answer.h"

namespace corral {

class UsersSocket {
public:
    UsersSocket(Node& node, bus::Gate& gate, Readings& readings);

private:
    using Answer = std::shared_ptr<SocketAnswer>;

    void hear(const ucred& caller, std::string_view packet, Fd socket);
    void read_for(const bus::Call& call, const std::string& method, const Value& options,
                  const Answer& answer);

    Node& node_;
    bus::Gate& gate_;
    Readings& readings_;
    /// Each of a user's long answers holds a copy.
    std::map<uid_t, std::shared_ptr<bool>> readers_;
    Listener listener_;
};

} // namespace corral
