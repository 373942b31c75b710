// A script's first line, and its #SBATCH and #PBS lines.
#include "cli/batch/directives.h"
#include "cli/batch/submit.h"
#include "cli/slurm/job_options.h"
#include "target.h"

namespace corral::fuzz {

std::vector<std::string> seeds() {
    return {
        "#!/bin/bash -l\n#SBATCH -J 'a b' -n4 --mem=4G # why\n#SBATCH --array 1-9:2%3 "
        "--gres=gpu:a:2\nls\n",
        "#!/bin/sh\n#SBATCH -d afterok:1?after:2+5 --begin=6pm --cpus-per-gpu=2 -G1 --nice -t "
        "1-2:3\n",
        "#!/bin/sh\n#SBATCH --mail-type=END,FAIL --mail-user=a@b -w n[1-2] --gpu-bind=single:2\n"
        "#PBS -l walltime=1:00,nodes=1:ppn=2 -m abe -N x -W depend=afterok:1\n"};
}

void run(std::string_view input) {
    require(!interpreter_of(input).at(0).empty(), "the interpreter has a name");
    cli::Invocation invocation({});
    cli::SubmitCommand command(invocation);
    try {
        apply_job_options(cli::slurm::Sbatch, {cli::read_directives(input).given, {}},
                          command.flags, command.asked);
    } catch (const Error& error) {
        require(std::string_view(error.what()).starts_with("line "), "an error names its line");
        throw;
    }
    validate({"script"}, command.asked.finish());
}

} // namespace corral::fuzz
