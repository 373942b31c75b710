// How a job keeper tells a step keeper that is blocked from one that waits for good reason.
// The one is a fork of the other, so the two are always of the same version.
#pragma once

#include "base/duration.h"

namespace corral::message {

struct RollCall {
    static constexpr const char* type = "roll-call";
    static void fields(auto&, auto&&) {}
};

/// The answer.
struct Present {
    static constexpr const char* type = "present";
    static void fields(auto&, auto&&) {}
};

/// The step's unit has been frozen. Its keeper reads this once it has been thawed.
struct WasFrozen {
    static constexpr const char* type = "was-frozen";
    Usec since{}; ///< Monotonic.

    static void fields(auto& self, auto&& visit) { visit("since_usec", self.since); }
};

} // namespace corral::message
