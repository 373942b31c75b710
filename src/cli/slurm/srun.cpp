// srun.
#include "base/cpu_set.h"
#include "base/host.h"
#include "base/text.h"
#include "cli/run/run.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/launching.h"
#include "cli/slurm/refusals.h"
#include "cli/table.h"
#include "job/slurm_words.h"

#include <sys/wait.h>
#include <unistd.h>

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
    explicit StepNarrator(const Arguments& given) : SlurmNarrator(given), given_(given) {}

    bool speaks_first() const override { return given_.has("prolog"); }

    void starting(const Id& step) override {
        SlurmNarrator::starting(step);
        run_own_hook("prolog", step);
    }

    void failed(const std::vector<TaskRecord>& tasks) override { say_fates(tasks, std::nullopt); }

    int foiled(const Obstacle& obstacle) override {
        say_error(obstacle.message);
        return as_errno(obstacle.exit_status);
    }

    int ended(const Record& step, bool by_corral) override {
        const int status = conclude(step, by_corral);
        if (step.start)
            run_own_hook("epilog", step.id);
        return status;
    }

private:
    /// As the user, outside the step, with the step's command as its arguments.
    void run_own_hook(const char* option, const Id& step) const {
        std::vector<std::string> words{given_.last(option).value_or("none")};
        if (lowercase(words[0]) == "none")
            return;
        words.insert(words.end(), given_.rest.begin(), given_.rest.end());
        const pid_t pid = check(fork(), "cannot run {}", words[0]);
        if (pid > 0)
            return void(waitpid(pid, nullptr, 0));
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, nullptr);
        std::signal(SIGPIPE, SIG_DFL);
        setenv("SLURM_JOB_ID", step.job().text().c_str(), 1);
        execvp(words[0].c_str(), to_argv(words).data());
        say_error(format("cannot run the {} {}: {}", option, words[0], describe_errno(errno)));
        _exit(1);
    }

    int conclude(const Record& step, bool by_corral) {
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
        const std::string last_line =
            slurm_ending_line(step, step.state, step.preempted.has_value(), step.end.value_or(0us));
        if (step.start && !last_line.empty())
            write_all(STDERR_FILENO, last_line + "\n");
        if (by_corral)
            say(reason);
        say_fates(step.tasks,
                  step.state == State::OutOfMemory ? step.first_failed_rank : std::nullopt);
        if (!step.start || step.state == State::OutOfMemory || step.state == State::Lost)
            return 1;
        return highest_status(step);
    }

    /// Of each task once.
    void say_fates(const std::vector<TaskRecord>& tasks, std::optional<int> out_of_memory) {
        std::map<std::string, CpuSet> fates;
        for (const TaskRecord& task : tasks) {
            if (!told_.insert(task.rank).second)
                continue;
            if (task.rank == out_of_memory)
                fates["Out Of Memory"].add(task.rank);
            else if (task.outcome.signal)
                fates[strsignal(*task.outcome.signal)].add(task.rank);
            else if (task.outcome.exit_code > 0)
                fates[format("Exited with exit code {}", *task.outcome.exit_code)].add(task.rank);
        }
        for (const auto& [fate, ranks] : fates)
            say_error(format("{}: task{} {}: {}", cut(host_name(), '.').first,
                             ranks.count() > 1 ? "s" : "", ranks, fate));
    }

    static int highest_status(const Record& step) {
        Outcome worst;
        for (const TaskRecord& task : step.tasks)
            worst = Outcome::worst(worst, task.outcome);
        return worst.signal ? 128 + *worst.signal : worst.exit_code.value_or(1);
    }

    const Arguments& given_;
    std::set<int> told_;
};

/// What the job's variables say counts only where the command line does not say otherwise.
void drop_inherited(Arguments& given, std::string_view name) {
    std::erase_if(given.options,
                  [&](const Given& each) { return each.name == name && !each.place.empty(); });
}

/// A step takes all of its job's CPUs, unless it says how many it wants.
void size_step(const Arguments& given, Request& request) {
    Resources& asked = request.resources;
    asked.least_cpus.reset();
    request.queueing.deadline.reset();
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
            request.job ? size_step(given, request) : add_flag_variables(command.flags, request);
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
