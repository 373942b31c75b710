// Finds what an ended batch job was submitted with, so that its owner can submit it again.
#pragma once

#include "corrald/calls/readings.h"

namespace corral {

/// Gets the options of Submit.
using Resubmission = std::function<void(const Value& options)>;

/// `changes` are options of Submit, which replace the job's own, and "failed". Only the owner is
/// answered: the options hold the job's environment.
void find_resubmission(Node& node, Readings& readings, const bus::Call& call, const Id& id,
                       const Value& changes, Resubmission then);

} // namespace corral
