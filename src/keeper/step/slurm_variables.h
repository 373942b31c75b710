// The variables that tell a script, a shell or a step about its job in Slurm's names.
#pragma once

#include "protocol/messages.h"

namespace corral {

/// Names and values for a step that starts at the wall time `now`. Nothing stands for a variable
/// that it must not inherit.
std::vector<std::pair<std::string, std::optional<std::string>>>
slurm_variables(const message::AddStep& step, const message::Go& go, Usec now);

/// Whether a job may have set it, for its first step or for a later one.
bool is_slurm_variable(std::string_view name);

} // namespace corral
