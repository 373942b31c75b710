// The flags of sbatch, srun and salloc, and what each becomes among corral's.
#pragma once

#include "cli/options.h"
#include "cli/run/request_flags.h"

namespace corral::cli::slurm {

enum Launching : unsigned { Sbatch = 1, Srun = 2, Salloc = 4 };

std::vector<Option> job_options(Launching command);

/// Sets the flags of the corral command that stands for it, in order, and adds a notice for each
/// option that has no effect. An error names the option's place.
void apply_job_options(Launching command, const Arguments& given, Flags& flags,
                       RequestFlags& asked);

/// Throws if one of the words begins another part of a heterogeneous job.
void refuse_heterogeneous(const std::vector<std::string>& words);

/// For a new job: the variables by which Slurm tells a job of its flags, and its steps take them
/// up.
void add_flag_variables(const Flags& flags, Request& request);

} // namespace corral::cli::slurm
