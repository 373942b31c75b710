// One of Slurm's ids, as a user gives it.
#pragma once

#include "job/record.h"

namespace corral::cli {

inline constexpr std::string_view slurm_prefix = "slurm:";

/// "123", "123_4" or "123+1"; then perhaps a step, ".0", and a run, "@1". "slurm:" may come first.
struct SlurmId {
    static SlurmId parse(std::string_view text);

    /// Whether the record is of this job, or of a member of this array or heterogeneous job.
    bool covers(const Record& record) const;
    /// Without the step and the run.
    std::string job_text() const;

    std::string job;
    std::optional<std::string> task;
    std::optional<std::string> offset;
    std::optional<std::string> step;
    std::optional<int> run; ///< How many runs came before it.
};

} // namespace corral::cli
