#include "bus/retry.h"

#include "base/random.h"

#include <thread>

namespace corral::bus {
namespace {

constexpr Usec longest_pause = 1500ms;
constexpr Usec connection_patience = 1min;

/// Nothing if the bus is too busy for it, or is restarting.
std::unique_ptr<Connection> try_to_connect(Mode mode) {
    try {
        auto connection = std::make_unique<Connection>(mode);
        // This waits for the bus's greeting, as the first call would.
        const char* name = nullptr;
        const int greeted = sd_bus_get_unique_name(connection->raw(), &name);
        if (greeted == -ETIMEDOUT)
            fail(ErrorKind::Unavailable, "the bus does not answer (run \"corral doctor\")");
        return greeted >= 0 ? std::move(connection) : nullptr;
    } catch (const Error& error) {
        if (!was_turned_away(error))
            throw;
        return nullptr;
    }
}

} // namespace

bool was_turned_away(const Error& error) {
    const int cause = error.error_number();
    return cause == EAGAIN || cause == EPIPE || cause == ECONNRESET || cause == ENOTCONN;
}

Usec Backoff::next() {
    const Usec half = std::exchange(longest_, std::min(longest_ * 2, longest_pause)) / 2;
    return half + Usec(random_number() % static_cast<uint64_t>(half.count()));
}

void Backoff::sleep() {
    std::this_thread::sleep_for(next());
}

std::unique_ptr<Connection> connect_in_turn(Mode mode) {
    const Usec deadline = monotonic_now() + connection_patience;
    for (Backoff backoff; monotonic_now() < deadline; backoff.sleep())
        if (auto connection = try_to_connect(mode))
            return connection;
    fail(ErrorKind::LimitExceeded,
         "the bus has refused your connections for {}; your other programs may hold all that it "
         "allows one user (see \"busctl list\")",
         format_duration(connection_patience));
}

} // namespace corral::bus
