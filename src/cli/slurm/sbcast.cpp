// sbcast.
#include "base/text.h"
#include "cli/run/run.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/launching.h"
#include "cli/slurm/selection.h"

#include <unistd.h>

namespace corral::cli::slurm {
namespace {

int run_sbcast(Invocation& invocation, const Arguments& given) {
    const std::string job = given.last("jobid").value_or(own_job(invocation));
    if (job.empty())
        fail_invalid("Need a job id to run this command.  Run from within a Slurm job or use the "
                     "--jobid option.");
    if (given.rest.size() != 2)
        fail_invalid("Need two file names, have {} names", given.rest.size());
    if (access(given.rest[0].c_str(), R_OK) < 0) {
        say_error(format("Can't open `{}`: {}", given.rest[0], describe_errno(errno)));
        return 255;
    }
    std::vector<std::string> words;
    for (const char* name : {"exclude", "force", "preserve", "send-libs"})
        if (const auto value = given.last(name))
            words.push_back(format("--{}={}", name, *value));
    // To "corral bcast", a relative name is in the job's scratch folder.
    const std::string& destination = given.rest[1];
    words.insert(
        words.end(),
        {"--", given.rest[0],
         destination.starts_with('/') ? destination : current_directory() + "/" + destination});
    const Id id = NodeClient(invocation).status(JobSpec::parse(job).first_id()).record.id;
    return broadcast_for(invocation.mode, id, words) == 0 ? 0 : 1;
}

} // namespace

Command sbcast() {
    using enum Takes;
    using enum Use;
    // clang-format off
    return {"sbcast [OPTIONS] SOURCE DEST", "Copies a file for a job, whole or not at all.", {
        {"compress", 'C', MaybeValue, Ignored},
        {"exclude", 0, Value, Works, "The folders whose libraries not to copy", "SBCAST_EXCLUDE"},
        {"force", 'f', Nothing, Works, "Replace DEST if it exists", "SBCAST_FORCE"},
        {"jobid", 'j', Value, Works, "For that job (default: the one that you are in)"},
        {"no-allocation", 'Z', Nothing, Refused, "\"corral bcast\" copies without a job"},
        {"nodelist", 'w', Value, Ignored},
        {"preserve", 'p', Nothing, Works, "Keep the modification time", "SBCAST_PRESERVE"},
        {"send-libs", 0, MaybeValue, Works, "Copy a program's libraries to DEST_libs", "SBCAST_SEND_LIBS"},
        {"size", 's', Value, Ignored},
        {"timeout", 't', Value, Ignored},
        {"treewidth fanout", 'F', Value, Ignored},
        {"verbose", 'v', Nothing, Ignored},
    }, run_sbcast};
    // clang-format on
}

} // namespace corral::cli::slurm
