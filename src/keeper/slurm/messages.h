// What the keepers of a Slurm job tell each other, beside the messages of every job. A step's
// keeper is a fork of the job's, so the two are always of the same version.
#pragma once

#include "energy/account.h"

namespace corral::message {

/// A step has opened its energy account. Carries the socket on which Slurm asks for its energy.
struct Metered {
    static constexpr const char* type = "metered";
    energy::Opening opening;

    static void fields(auto& self, auto&& visit) { visit("opening", self.opening); }
};

} // namespace corral::message
