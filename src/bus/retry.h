// Trying the bus again when it is full or away, of which it gives no notice.
#pragma once

#include "bus/connection.h"

namespace corral::bus {

/// Pauses that grow to about a second. They are uneven, so that a crowd does not come back as one.
class Backoff {
public:
    Usec next();
    void sleep();

private:
    Usec longest_ = 20ms;
};

/// Whether a connection failed because the bus's backlog is full, or it hung up before its
/// greeting.
bool was_turned_away(const Error& error);

/// A connection that the bus has accepted. A bus takes only so many from one user, so one that is
/// refused is tried again, for up to a minute. Throws at once if there is no bus.
std::unique_ptr<Connection> connect_in_turn(Mode mode);

} // namespace corral::bus
