// Slurm's words for corral's jobs and steps, as both the keepers and Slurm's commands need them.
#pragma once

#include "job/record.h"
#include "job/user_limits.h"

namespace corral {

/// The value of SLURM_CLUSTER_NAME, by which corral's variables are told from a real Slurm's.
inline constexpr const char* cluster_name = "corral";
inline constexpr const char* default_qos = "normal";

/// Slurm counts no script or shell as a step, so such a job's step 1 is its step 0.
std::optional<int> slurm_step_number(const Record& step);
/// That number, "batch" or "interactive".
std::string slurm_step_name(const Record& step);

/// How that line begins.
inline constexpr std::string_view slurms_voice = "slurmstepd: error: ";
/// The line by which scripts and tools tell that Slurm has ended something. Empty if it has none.
std::string slurm_ending_line(const Record& step, State state, bool preempted, Usec now);

} // namespace corral
