// The states in which a real Slurm ends its jobs, as corral's.
#pragma once

#include "job/record.h"

namespace corral {

/// Takes sacct's spelling, like "NODE_FAIL". Nothing for the state of a job that has yet to end.
inline std::optional<State> state_from_slurm(std::string_view name) {
    constexpr std::pair<std::string_view, State> states[] = {
        {"COMPLETED", State::Completed}, {"FAILED", State::Failed},
        {"NODE_FAIL", State::Failed},    {"BOOT_FAIL", State::Failed},
        {"CANCELLED", State::Cancelled}, {"PREEMPTED", State::Cancelled},
        {"TIMEOUT", State::Timeout},     {"DEADLINE", State::Timeout},
        {"REQUEUED", State::Requeued},   {"OUT_OF_MEMORY", State::OutOfMemory}};
    for (const auto& [slurms, state] : states)
        if (name == slurms)
            return state;
    return std::nullopt;
}

/// The reason of a lost step.
inline constexpr const char* stepd_has_died = "its slurmstepd died";

/// Where Slurm has a signal, this says that something ran out of memory.
inline constexpr int slurms_oom_signal = 125;

} // namespace corral
