// Every flag of sbatch, srun and salloc, from Slurm 22.05 to 24.11.
#include "cli/slurm/job_options.h"

namespace corral::cli::slurm {
namespace {

struct JobOption {
    unsigned commands;
    std::string_view names;
    char letter;
    Takes takes;
    Use use;
    /// What follows SBATCH_ or SALLOC_.
    const char* variable = nullptr;
    const char* sruns_variable = nullptr;
    std::string_view help = {};
};

constexpr auto job_option_rows() {
    using enum Takes;
    using enum Use;
    constexpr unsigned all = Sbatch | Srun | Salloc;
    constexpr unsigned runs = Sbatch | Srun;
    constexpr unsigned attached = Srun | Salloc;
    constexpr unsigned holds = Sbatch | Salloc;
    constexpr const char* no_buffers = "there are no burst buffers";
    constexpr const char* no_containers = "start the container from the job's command";
    constexpr const char* shown = "Only recorded";
    // clang-format off
    return std::to_array<JobOption>({
        {Srun, "accel-bind", 0, Value, Works, {}, {}, "With g, as --gpu-bind=closest"},
        {all, "account", 'A', Value, Works, "ACCOUNT", "SLURM_ACCOUNT"},
        {all, "acctg-freq", 0, Value, Ignored},
        {Sbatch, "array", 'a', Value, Works, "ARRAY_INX"},
        {Sbatch, "batch", 0, Value, Ignored},
        {all, "bb", 0, Value, Refused, {}, {}, no_buffers},
        {all, "bbf", 0, Value, Refused, {}, {}, no_buffers},
        {Srun, "bcast", 0, MaybeValue, Works},
        {Srun, "bcast-exclude", 0, Value, Ignored},
        {all, "begin", 'b', Value, Works},
        {Salloc, "bell", 0, Nothing, Works, "BELL", {}, "Ring the terminal's bell when the job starts"},
        {all, "chdir workdir", 'D', Value, Works, {}, "SLURM_WORKING_DIR"},
        {all, "cluster-constraint", 0, Value, Ignored},
        {all, "clusters cluster", 'M', Value, Ignored},
        {all, "comment", 0, Value, Works},
        {Srun, "compress", 0, MaybeValue, Ignored},
        {all, "constraint", 'C', Value, Works, "CONSTRAINT", "SLURM_CONSTRAINT"},
        {all, "container", 0, Value, Refused, {}, {}, no_containers},
        {all, "container-id", 0, Value, Refused, {}, {}, no_containers},
        {all, "contiguous", 0, Nothing, Ignored},
        {all, "core-spec", 'S', Value, Noted},
        {all, "cores-per-socket", 0, Value, Noted},
        {Srun, "cpu-bind cpu_bind", 0, Value, Works, {}, "SLURM_CPU_BIND"},
        {all, "cpu-freq", 0, Value, Noted},
        {all, "cpus-per-gpu", 0, Value, Works, "CPUS_PER_GPU"},
        {all, "cpus-per-task", 'c', Value, Works, {}, "SRUN_CPUS_PER_TASK"},
        {all, "deadline", 0, Value, Works, {}, {}, "Give the job up once it can no longer end by then"},
        {all, "delay-boot", 0, Value, Ignored},
        {all, "dependency", 'd', Value, Works, {}, "SLURM_DEPENDENCY"},
        {Srun, "disable-status", 'X', Nothing, Ignored},
        {all, "distribution", 'm', Value, Works, "DISTRIBUTION", "SLURM_DISTRIBUTION"},
        {Srun, "epilog", 0, Value, Works, {}, "SLURM_EPILOG", "A program that srun runs after the step"},
        {runs, "error", 'e', Value, Works, "ERROR", "SRUN_ERROR"},
        {Srun, "exact", 0, Nothing, Works, {}, "SLURM_EXACT", "Take only the CPUs that its tasks ask for"},
        {all, "exclude", 'x', Value, Works, {}, {}, "Refuse the job if this node is among them"},
        {all, "exclusive", 0, MaybeValue, Works, "EXCLUSIVE"},
        {runs, "export", 0, Value, Works, "EXPORT", "SLURM_EXPORT_ENV"},
        {Sbatch, "export-file", 0, Value, Works},
        {Srun, "external-launcher", 0, Nothing, Works, {}, {}, "As --overlap --mpi=none"},
        {all, "extra", 0, Value, Works, {}, {}, shown},
        {all, "extra-node-info", 'B', Value, Noted},
        {Sbatch, "get-user-env", 0, MaybeValue, Works, "GET_USER_ENV"},
        {Salloc, "get-user-env", 0, MaybeValue, Ignored},
        {all, "gid", 0, Value, Works, {}, {}, "For root: with that group"},
        {all, "gpu-bind", 0, Value, Works, "GPU_BIND", "SLURM_GPU_BIND"},
        {all, "gpu-freq", 0, Value, Noted},
        {all, "gpus", 'G', Value, Works, "GPUS"},
        {all, "gpus-per-node", 0, Value, Works, "GPUS_PER_NODE"},
        {all, "gpus-per-socket", 0, Value, Works, {}, {}, "GPUs for each of --sockets-per-node"},
        {all, "gpus-per-task", 0, Value, Works, "GPUS_PER_TASK", "SLURM_GPUS_PER_TASK"},
        {all, "gres", 0, Value, Works, "GRES", "SLURM_GRES"},
        {all, "gres-flags", 0, Value, Ignored},
        {Srun, "het-group", 0, Value, Refused, {}, {}, "there are no heterogeneous jobs"},
        {all, "hint", 0, Value, Works, "HINT", "SLURM_HINT"},
        {all, "hold", 'H', Nothing, Works},
        {Sbatch, "ignore-pbs", 0, Nothing, Works, "IGNORE_PBS", {}, "Read no #PBS lines"},
        {attached, "immediate", 'I', MaybeValue, Works, "IMMEDIATE", "SLURM_IMMEDIATE"},
        {runs, "input", 'i', Value, Works, "INPUT", "SRUN_INPUT"},
        {all, "job-name", 'J', Value, Works, "JOB_NAME"},
        {Srun, "jobid", 0, Value, Works},
        {Salloc, "kill-command", 'K', MaybeValue, Ignored},
        {Srun, "kill-on-bad-exit", 'K', MaybeValue, Works, {}, "SLURM_KILL_BAD_EXIT"},
        {Sbatch, "kill-on-invalid-dep", 0, Value, Works},
        {Srun, "label", 'l', Nothing, Works, {}, "SLURM_LABELIO"},
        {all, "licenses", 'L', Value, Works},
        {all, "mail-type", 0, Value, Works},
        {all, "mail-user", 0, Value, Works},
        {all, "mcs-label", 0, Value, Works, {}, {}, shown},
        {all, "mem", 0, Value, Works, "MEM_PER_NODE"},
        {all, "mem-bind mem_bind", 0, Value, Works, "MEM_BIND", "SLURM_MEM_BIND"},
        {all, "mem-per-cpu", 0, Value, Works, "MEM_PER_CPU"},
        {all, "mem-per-gpu", 0, Value, Works, "MEM_PER_GPU"},
        {all, "mincpus", 0, Value, Works},
        {Srun, "mpi", 0, Value, Works, {}, "SLURM_MPI_TYPE"},
        {Srun, "msg-timeout", 0, Value, Ignored},
        {Srun, "multi-prog", 0, Nothing, Works},
        {all, "network", 0, Value, Ignored},
        {all, "nice", 0, MaybeValue, Works},
        {Srun, "no-allocate", 'Z', Nothing, Refused, {}, {}, "every step belongs to a job"},
        {Salloc, "no-bell", 0, Nothing, Works, "NO_BELL", {}, "Do not (default)"},
        {all, "no-kill", 'k', MaybeValue, Ignored},
        {Sbatch, "no-requeue", 0, Nothing, Works, "NO_REQUEUE"},
        {Salloc, "no-shell", 0, Nothing, Works},
        {all, "nodefile", 'F', Value, Noted},
        {all, "nodelist", 'w', Value, Works, {}, {}, "Must name this node, except in a script"},
        {all, "nodes", 'N', Value, Works},
        {all, "ntasks", 'n', Value, Works, {}, "SLURM_NTASKS"},
        {all, "ntasks-per-core", 0, Value, Works, {}, {}, "As --threads-per-core, for tasks of one CPU"},
        {all, "ntasks-per-gpu", 0, Value, Works, {}, "SLURM_NTASKS_PER_GPU"},
        {all, "ntasks-per-node tasks-per-node", 0, Value, Works},
        {all, "ntasks-per-socket", 0, Value, Works, {}, {}, "Tasks for each of --sockets-per-node, unless -n gives them"},
        {all, "oom-kill-step", 0, MaybeValue, Noted},
        {runs, "open-mode", 0, Value, Works, "OPEN_MODE"},
        {runs, "output", 'o', Value, Works, "OUTPUT", "SRUN_OUTPUT"},
        {all, "overcommit", 'O', Nothing, Works, "OVERCOMMIT", "SLURM_OVERCOMMIT", "The tasks share CPUs; a new job takes those of one task"},
        {Srun, "overlap", 0, Nothing, Works, {}, "SLURM_OVERLAP"},
        {all, "oversubscribe", 's', Nothing, Ignored},
        {Sbatch, "parsable", 0, Nothing, Works, {}, {}, "Print the job's id alone"},
        {all, "partition", 'p', Value, Works, "PARTITION", "SLURM_PARTITION"},
        {all, "power", 0, Value, Ignored},
        {all, "prefer", 0, Value, Ignored},
        {Srun, "preserve-env", 'E', Nothing, Works, {}, {}, "Leave SLURM_NTASKS as it is"},
        {all, "priority", 0, Value, Noted},
        {all, "profile", 0, Value, Ignored},
        {Srun, "prolog", 0, Value, Works, {}, "SLURM_PROLOG", "A program that srun runs before the step"},
        {runs, "propagate", 0, MaybeValue, Works, {}, {}, "The soft limits to pass on: ALL, NONE, or a list like STACK,CORE"},
        {Srun, "pty", 0, Nothing, Works},
        {all, "qos", 'q', Value, Works, "QOS", "SLURM_QOS"},
        {all, "quiet", 'Q', Nothing, Works, {}, {}, "Say nothing but errors"},
        {Srun, "quit-on-interrupt", 0, Nothing, Ignored},
        {all, "reboot", 0, Nothing, Noted},
        {Srun, "relative", 'r', Value, Ignored},
        {Sbatch, "requeue", 0, Nothing, Works, "REQUEUE"},
        {all, "reservation", 0, Value, Works, "RESERVATION", "SLURM_RESERVATION"},
        {all, "resv-ports", 0, MaybeValue, Noted},
        {all, "segment", 0, Value, Ignored},
        {Srun, "send-libs", 0, MaybeValue, Ignored},
        {all, "signal", 0, Value, Works, "SIGNAL", "SLURM_SIGNAL"},
        {Srun, "slurmd-debug", 0, Value, Ignored},
        {all, "sockets-per-node", 0, Value, Noted},
        {all, "spread-job", 0, Nothing, Ignored},
        {all, "stepmgr", 0, Nothing, Ignored},
        {all, "switches", 0, Value, Ignored},
        {Srun, "task-epilog", 0, Value, Works, {}, "SLURM_TASK_EPILOG", "A program to run after each task"},
        {Srun, "task-prolog", 0, Value, Works, {}, "SLURM_TASK_PROLOG", "A program to run before each task, which may print export, unset and print lines"},
        {runs, "test-only", 0, Nothing, Works},
        {all, "thread-spec", 0, Value, Noted},
        {Srun, "threads", 'T', Value, Ignored},
        {all, "threads-per-core", 0, Value, Works, "THREADS_PER_CORE", "SLURM_THREADS_PER_CORE"},
        {all, "time", 't', Value, Works, "TIMELIMIT", "SLURM_TIMELIMIT"},
        {all, "time-min", 0, Value, Works, {}, {}, "The least time that must be left before --deadline"},
        {all, "tmp", 0, Value, Noted},
        {Srun, "treewidth", 0, Value, Ignored},
        {all, "tres-bind", 0, Value, Works, {}, {}, "gres/gpu:HOW, as --gpu-bind"},
        {all, "tres-per-task", 0, Value, Works, {}, {}, "cpu=N,gres/gpu=N, as -c and --gpus-per-task"},
        {all, "uid", 0, Value, Works, {}, {}, "For root: as that user"},
        {Srun, "unbuffered", 'u', Nothing, Works, {}, "SLURM_UNBUFFEREDIO", "Give the tasks a terminal as stdout, so that they hold no line back"},
        {all, "use-min-nodes", 0, Nothing, Ignored},
        {all, "verbose", 'v', Nothing, Ignored},
        {Sbatch, "wait", 'W', Nothing, Works, "WAIT"},
        {Srun, "wait", 'W', Value, Works, {}, "SLURM_WAIT", "End the step so many seconds after its first task"},
        {holds, "wait-all-nodes", 0, Value, Ignored},
        {all, "wckey", 0, Value, Works, "WCKEY", {}, shown},
        {Srun, "whole", 0, Nothing, Works, {}, "SLURM_WHOLE", "Take all of the job's CPUs (default, without -c)"},
        {Sbatch, "wrap", 0, Value, Works},
        {attached, "x11", 0, MaybeValue, Ignored},
    });
    // clang-format on
}

} // namespace

std::vector<Option> job_options(Launching command) {
    static constexpr auto rows = job_option_rows();
    std::vector<Option> table;
    for (const JobOption& row : rows) {
        if (!(row.commands & command))
            continue;
        Option& option = table.emplace_back(
            Option{std::string(row.names), row.letter, row.takes, row.use, std::string(row.help)});
        if (command == Srun && row.sruns_variable)
            option.variable = row.sruns_variable;
        else if (command != Srun && row.variable)
            option.variable =
                format("{}_{}", command == Sbatch ? "SBATCH" : "SALLOC", row.variable);
    }
    return table;
}

} // namespace corral::cli::slurm
