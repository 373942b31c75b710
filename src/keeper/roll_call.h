// How a job keeper tells a step keeper that is blocked from one that waits for good reason.
// The one is a fork of the other, so the two are always of the same version.
#pragma once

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

} // namespace corral::message
