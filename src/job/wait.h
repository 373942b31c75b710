// Why a job has not started.
#pragma once

#include <array>
#include <string>

namespace corral {

/// For programs. The text beside it is for people, and may change.
enum class Wait {
    Resources,
    Turn,
    UserLimit,
    Node,
    Impossible,
    Held,
    BeginTime,
    Dependency,
    DependencyFailed,
    ArrayLimit,
    Client,
    Reservation,
    PartitionLimit,
};

constexpr auto names_of(Wait) {
    return std::to_array<std::string_view>({"resources", "turn", "user-limit", "node", "impossible",
                                            "held", "begin-time", "dependency", "dependency-failed",
                                            "array-limit", "client", "reservation",
                                            "partition-limit"});
}

struct Reason {
    Wait kind;
    /// Completes "waiting for …".
    std::string text;
};

} // namespace corral
