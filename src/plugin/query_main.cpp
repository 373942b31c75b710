// corral-slurm-query JOB [NODE]: prints what slurmctld knows of a job, and with NODE also that
// node's size, as one line of JSON. A job's keeper runs it, so that no keeper links Slurm.
#include "base/fd.h"
#include "base/fields.h"
#include "base/program.h"
#include "base/text.h"
#include "plugin/slurmctld.h"

#include <slurm/slurm.h>
#include <unistd.h>

int main(int argc, char** argv) {
    using namespace corral;
    return run_main(argc, argv, [](const std::vector<std::string>& arguments) {
        const auto id = arguments.empty() ? std::nullopt : to_integer<uint32_t>(arguments[0]);
        if (!id || arguments.size() > 2)
            fail_invalid("usage: corral-slurm-query JOB [NODE]");
        slurm_init(nullptr);
        slurm::Answer answer = slurm::ask_about_job(*id);
        try {
            if (arguments.size() == 2)
                answer.node = slurm::ask_about_node(arguments[1]).size;
        } catch (const Error&) { // The next job will ask again.
        }
        write_all(STDOUT_FILENO, to_json(to_value(answer)) + "\n");
        return 0;
    });
}
