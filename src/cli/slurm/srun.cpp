// srun.
#include "base/cpu_set.h"
#include "base/text.h"
#include "cli/run/run.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/launching.h"
#include "cli/slurm/refusals.h"
#include "cli/table.h"
#include "job/slurm_words.h"

#include <csignal>
#include <cstring>
#include <map>

namespace corral::cli::slurm {
namespace {

/// srun's task exits with the errno of its exec, where corral's has a shell's status.
int as_errno(int shells_status) {
    return shells_status == 127 ? ENOENT : shells_status == 126 ? EACCES : 1;
}

class StepNarrator : public SlurmNarrator {
public:
    using SlurmNarrator::SlurmNarrator;

    int foiled(const Obstacle& obstacle) override {
        say_error(obstacle.message);
        return as_errno(obstacle.exit_status);
    }

    int ended(const Record& step, bool by_corral) override {
        const std::string reason = step.reason.value_or("");
        const std::string node(cut(step.node, '.').first);
        if (by_corral && reason.starts_with("cannot ")) {
            const int code = as_errno(step.outcome.exit_code.value_or(0));
            say_error(reason);
            if (code != 1)
                say_error(format("execve(): {}: {}", step.command.at(0), describe_errno(code)));
            say_error(format("{}: task 0: Exited with exit code {}", node, code));
            return code;
        }
        const std::string last_line = slurm_ending_line(step, step.state, step.end.value_or(0us));
        if (step.start && !last_line.empty())
            say_error(last_line);
        if (by_corral)
            say(reason);
        for (const auto& [fate, ranks] : fates_of(step))
            say_error(format("{}: task{} {}: {}", node, ranks.count() > 1 ? "s" : "", ranks, fate));
        if (!step.start || step.state == State::OutOfMemory || step.state == State::Lost)
            return 1;
        return highest_status(step);
    }

private:
    static std::map<std::string, CpuSet> fates_of(const Record& step) {
        std::map<std::string, CpuSet> fates;
        for (const TaskRecord& task : step.tasks) {
            if (step.state == State::OutOfMemory && task.rank == step.first_failed_rank)
                fates["Out Of Memory"].add(task.rank);
            else if (task.outcome.signal)
                fates[strsignal(*task.outcome.signal)].add(task.rank);
            else if (task.outcome.exit_code > 0)
                fates[format("Exited with exit code {}", *task.outcome.exit_code)].add(task.rank);
        }
        return fates;
    }

    static int highest_status(const Record& step) {
        Outcome worst;
        for (const TaskRecord& task : step.tasks)
            worst = Outcome::worst(worst, task.outcome);
        return worst.signal ? 128 + *worst.signal : worst.exit_code.value_or(1);
    }
};

/// What the job's variables say counts only where the command line does not say otherwise.
void drop_inherited(Arguments& given, std::string_view name) {
    std::erase_if(given.options,
                  [&](const Given& each) { return each.name == name && !each.place.empty(); });
}

/// A step takes all of its job's CPUs, unless it says how many it wants.
void size_step(const Arguments& given, Resources& asked) {
    const bool exact = given.has("exact") || asked.exclusive || asked.cpus_per_task ||
                       asked.threads_per_core || !environment_or("SLURM_CPUS_PER_TASK", "").empty();
    asked.exclusive = false;
    asked.whole = given.has("whole") || !exact;
}

int run_srun(Invocation& invocation, const Arguments& typed) {
    if (typed.last("mpi") == "list") {
        print("MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\n");
        return 0;
    }
    Arguments given = typed;
    if (given.has("ntasks-per-node"))
        drop_inherited(given, "ntasks");
    if (given.has("gpus") || given.has("gres") || given.has("gpus-per-node"))
        drop_inherited(given, "gpus-per-task");
    const std::string job = given.last("jobid").value_or(own_job(invocation));
    // SLURM_JOB_ID may have been set by hand, after "salloc --no-shell".
    if (!job.empty())
        setenv("SLURM_CLUSTER_NAME", cluster_name, 0);
    try {
        if (given.rest.empty() && !given.has("test-only"))
            fail_invalid("No command given to execute.");
        RunCommand command(invocation);
        if (job.empty())
            command.flags.set("job-name", environment_or("SLURM_JOB_NAME", ""));
        take_job_options(Srun, given, command.flags, command.asked);
        if (!job.empty())
            command.flags.set("jobid", job);
        command.launcher.narrator = std::make_unique<StepNarrator>(given);
        return command.run(given.rest, [&](Request& request) {
            request.job ? size_step(given, request.resources)
                        : add_flag_variables(command.flags, request);
        });
    } catch (const Error& error) {
        return refuse(error,
                      job.empty() ? "Unable to allocate resources"
                                  : "Unable to create step for job " + job,
                      !job.empty());
    }
}

} // namespace

Command srun() {
    return {"srun [OPTIONS] COMMAND [ARGUMENT...]",
            "Runs a command as a step: of the job that it is called in, or else of a new one.",
            job_options(Srun),
            run_srun,
            Flagging::BeforeCommand,
            [](Invocation& invocation, std::string_view flag) {
                return RunCommand(invocation).flags.describe(flag);
            }};
}

} // namespace corral::cli::slurm
