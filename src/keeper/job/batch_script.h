// A batch job's script, from the daemon's message to the copy that its interpreter reads.
#pragma once

#include "base/fd.h"
#include "protocol/messages.h"

namespace corral {

/// Beside the scratch folder and not in it, where the job could remove it while it is being read.
std::string script_path(const JobPolicy& policy, const Id& job);

/// Makes the step's command run the script's copy, and moves the script into a file in memory, so
/// that the processes that the job keeper forks do not carry it. Gives none for any other step.
Fd take_script(message::AddStep& step, const JobPolicy& policy);

/// Writes the copy, which only its owner can read. The scratch root must be root's alone.
void install_script(const Fd& script, const std::string& path, const Identity& owner);

} // namespace corral
