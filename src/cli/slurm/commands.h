// Slurm's commands. Each is a table of options, and a function that gets them read.
#pragma once

#include "cli/invocation.h"
#include "cli/options.h"

namespace corral::cli::slurm {

struct Command {
    /// Like "squeue [OPTIONS]".
    std::string_view usage;
    std::string_view summary;
    std::vector<Option> options;
    /// Gives the exit status.
    int (*run)(Invocation&, const Arguments&);
    Flagging flagging = Flagging::Anywhere;
    /// The help of corral's flag of that name, for an option that has none of its own.
    std::string (*describe)(Invocation&, std::string_view flag) = nullptr;
};

Command sacct();
Command sacctmgr();
Command salloc();
Command sattach();
Command sbatch();
Command sbcast();
Command scancel();
Command scontrol();
Command seff();
Command sinfo();
Command squeue();
Command srun();
Command sshare();
Command sstat();

/// The release of Slurm whose commands these follow.
inline constexpr const char* slurm_version = "24.11.0";

/// Runs the command of that name. Gives the exit status.
int run_slurm_command(std::string_view name, const std::vector<std::string>& words);

/// The command's words, cut short if they are very long.
const std::string& submit_line();
/// By the options uid and gid, for root: this process becomes that user's.
void take_identity(const Arguments& given);

/// Prints "PROGRAM: error: message" on stderr.
void say_error(std::string_view message);

} // namespace corral::cli::slurm
