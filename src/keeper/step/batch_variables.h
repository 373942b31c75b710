// The variables that tell a batch script about its job, in corral's names and in Slurm's.
#pragma once

#include "protocol/messages.h"

namespace corral {

/// The value of SLURM_CLUSTER_NAME, by which these variables are told from a real Slurm's.
inline constexpr const char* cluster_name = "corral";

/// Names and values for a step whose `batch` is set, and which starts at the wall time `now`.
std::vector<std::pair<std::string, std::string>> batch_variables(const message::AddStep& script,
                                                                 const message::Go& go, Usec now);

/// Whether a batch job may have set it, for its script or for one of its steps.
bool is_batch_variable(std::string_view name);

} // namespace corral
