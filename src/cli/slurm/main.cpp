// Slurm's commands are links to this program, which runs the one that it is called as.
#include "base/program.h"
#include "cli/slurm/commands.h"

int main(int argc, char** argv) {
    return corral::run_main(argc, argv, [](const std::vector<std::string>& words) {
        corral::cli::hide_arguments_in_job(program_invocation_short_name);
        return corral::cli::slurm::run_slurm_command(program_invocation_short_name, words);
    });
}
