// What to ask for next time, from the runs that can teach it. Pure functions.
#pragma once

#include "job/record.h"

namespace corral::cli {

class Advice {
public:
    /// A run that failed or was cancelled teaches nothing. One that hit a limit teaches only that
    /// it needs more of that. One whose figures are partial teaches only its time.
    void learn_from(const Record& run, bool is_partial = false);

    /// Like "-c 4 --mem 3G -t 50min"; empty if there was nothing to learn. They are sbatch's for a
    /// job of Slurm's.
    std::string flags() const;
    int teachers() const { return teachers_; }

private:
    bool learn_of_gpus(const Record& run);

    int teachers_ = 0;
    int tasks_ = 1;
    bool for_slurm_ = false;
    std::optional<double> cpus_per_task_;
    std::optional<Bytes> bytes_;
    bool memory_grows_ = false;
    std::optional<int> gpus_;
    std::optional<Bytes> gpu_memory_;
    bool needs_whole_gpu_ = false;
    std::optional<double> minutes_;
};

} // namespace corral::cli
