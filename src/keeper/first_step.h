// What a job keeper and the keeper of its first step tell each other, since the job ends with that
// step. The one is a fork of the other, so the two are always of the same version.
#pragma once

#include "job/id.h"

namespace corral::message {

/// Upwards: its tasks are being sent SIGTERM, so the other steps are due theirs.
struct FirstStepEnding {
    static constexpr const char* type = "first-step-ending";
    static void fields(auto&, auto&&) {}
};

/// Downwards: a step that nobody waits for has been added, or has ended.
struct DetachedStep {
    static constexpr const char* type = "detached-step";
    Id id;
    bool alive = true;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("alive", self.alive);
    }
};

} // namespace corral::message
