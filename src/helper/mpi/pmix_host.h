// The server side of PMIx, which Open MPI speaks.
#pragma once

#include "protocol/mpi.h"

namespace corral::pmi {

/// Starts libpmix's threads, and gives the loopback port that they listen on. They call `tell`,
/// and run until the process exits: stopping them first would only delay the step's end.
uint16_t start_pmix(const Plan& plan, Tell& tell);

} // namespace corral::pmi
