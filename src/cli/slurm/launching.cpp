#include "cli/slurm/launching.h"

#include "base/host.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/slurm/commands.h"
#include "job/slurm_words.h"

#include <algorithm>

namespace corral::cli::slurm {

void SlurmNarrator::say(std::string_view message) const {
    if (!quiet_)
        complain(message);
}

void SlurmNarrator::waiting(const Id& step, const std::string& reason) {
    if (std::exchange(has_waited_, true))
        return;
    say(step.is_leader() ? format("job {} queued and waiting for resources", step.job())
                         : format("Job {} step creation temporarily disabled, retrying "
                                  "(Requested nodes are busy)",
                                  step.job()));
    say("it is " + reason);
}

void SlurmNarrator::starting(const Id& step) {
    if (has_waited_)
        say(step.is_leader() ? format("job {} has been allocated resources", step.job())
                             : format("Step created for job {}", step.job()));
}

void SlurmNarrator::foretold(const Id& job, std::optional<Usec> start, const Request& request) {
    complain(format("Job {} to start at {} using {} processors on nodes {} in partition {}", job,
                    start ? format_time(*start) : "Unknown", request.resources.cpu_count(),
                    cut(host_name(), '.').first,
                    request.notes.labels.partition.value_or(default_partition)));
}

void take_job_options(Launching command, const Arguments& given, Flags& flags,
                      RequestFlags& asked) {
    refuse_heterogeneous(given.rest);
    const auto is_typed = [&](const char* name) {
        return std::ranges::any_of(given.options, [&](const Given& each) {
            return each.name == name && each.place.empty();
        });
    };
    if (std::ranges::count_if(std::array{"mem", "mem-per-cpu", "mem-per-gpu"}, is_typed) > 1)
        fail_invalid("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.");
    take_identity(given);
    apply_job_options(command, given, flags, asked);
    Request& request = asked.request;
    request.as_slurm = asked.exports.as_slurm = request.memory_if_enforceable = true;
    request.notes.submit_line = submit_line();
}

std::string own_job(const Invocation& invocation) {
    return environment_or("SLURM_JOB_ID",
                          environment_or("SLURM_JOBID", invocation.enclosing_job()));
}

} // namespace corral::cli::slurm
