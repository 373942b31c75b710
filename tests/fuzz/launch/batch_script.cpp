// A script's first line and its #SBATCH lines.
#include "cli/batch/batch_flags.h"
#include "target.h"

namespace corral::fuzz {

std::vector<std::string> seeds() {
    return {"#!/bin/bash -l\n#SBATCH -J 'a b' -n4 --mem=4G # why\n#SBATCH --array 1-9:2%3 "
            "--gres=gpu:a:2\nls\n",
            "#!/bin/sh\n#SBATCH -d afterok:1?after:2+5 --begin=6pm --cpus-per-gpu=2 -G1 --nice -t "
            "1-2:3\n"};
}

void run(std::string_view input) {
    require(!interpreter_of(input).at(0).empty(), "the interpreter has a name");
    cli::Flags flags("submit", "");
    cli::BatchFlags asked(flags);
    for (const cli::Directive& directive : cli::read_directives(input).given)
        asked.apply(directive);
    validate({"script"}, asked.finish());
}

} // namespace corral::fuzz
