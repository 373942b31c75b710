// sbatch.
#include "base/text.h"
#include "cli/batch/submit.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/launching.h"
#include "cli/slurm/refusals.h"
#include "cli/table.h"
#include "job/slurm_words.h"

#include <unistd.h>

namespace corral::cli::slurm {
namespace {

/// The script's code, an array's highest; 1 if anything else ended it, but 0 if it never began.
int status_after_waiting(const Record& job) {
    if (job.state == State::Completed || (job.state == State::Cancelled && !job.start))
        return 0;
    return job.state == State::Failed ? job.outcome.exit_code.value_or(1) : 1;
}

std::string announcement(const Id& job, const Arguments& given) {
    const bool parsable = given.has("parsable");
    const std::string cluster = format("{}{}", parsable ? ";" : " on cluster ", cluster_name);
    return format("{}{}{}\n", parsable ? "" : "Submitted batch job ", job,
                  given.has("clusters") ? cluster : "");
}

void load_script(SubmitCommand& command, const Arguments& typed) {
    const auto wrap = typed.last("wrap");
    if (wrap && !typed.rest.empty())
        fail_invalid("Script arguments not permitted with --wrap option");
    const std::vector<std::string> script =
        wrap || !typed.rest.empty() ? typed.rest : std::vector<std::string>{"-"};
    if (!typed.rest.empty() && script[0] != "-")
        check(access(script[0].c_str(), R_OK), "Unable to open file {}", script[0]);
    command.load(script, wrap);
    if (!wrap && typed.rest.empty())
        command.flags.set("job-name", "sbatch");
}

int run_sbatch(Invocation& invocation, const Arguments& typed) {
    SubmitCommand command(invocation);
    Arguments given;
    std::optional<Id> job;
    try {
        refuse_heterogeneous(typed.rest.empty() ? typed.rest : std::vector{typed.rest[0]});
        load_script(command, typed);
        given = command.gather(typed);
        take_job_options(Sbatch, given, command.flags, command.asked);
        if (const std::string exported = uppercase(given.last("export").value_or("ALL"));
            exported != "ALL" && exported != "NIL")
            command.flags.set("get-user-env", "true");
        SlurmNarrator narrator(given);
        job = command.submit(narrator);
    } catch (const Error& error) {
        return refuse(error, command.asked.test_only ? "allocation failure"
                                                     : "Batch job submission failed");
    }
    if (job && !given.has("quiet"))
        print(announcement(*job, given));
    return job && command.wait ? status_after_waiting(NodeClient(invocation).wait(*job).record) : 0;
}

} // namespace

Command sbatch() {
    return {"sbatch [OPTIONS] [SCRIPT [ARGUMENT...]]",
            "Queues a copy of a script, or of what it reads from stdin.",
            job_options(Sbatch),
            run_sbatch,
            Flagging::BeforeCommand,
            [](Invocation& invocation, std::string_view flag) {
                return SubmitCommand(invocation).flags.describe(flag);
            }};
}

} // namespace corral::cli::slurm
