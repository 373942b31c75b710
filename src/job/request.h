// What a user asks for. The field names are the keys of the bus's launch options.
#pragma once

#include "base/bytes.h"
#include "base/duration.h"
#include "base/fields.h"
#include "job/record.h"
#include "topology/binding.h"
#include "topology/gpu_binding.h"

namespace corral {

inline constexpr int most_tasks = 4096;
inline constexpr int most_pids = 4 << 20;
inline constexpr size_t longest_name = 256;
inline constexpr size_t longest_path = 4095;
inline constexpr size_t longest_submit_line = 16 << 10;
inline constexpr size_t most_notices = 32;
inline constexpr size_t most_other_flags = 32;

/// The part of a request that admission looks at.
struct Resources {
    std::optional<int> ntasks;
    std::optional<int> cpus_per_task;
    /// For a job: CPUs that need belong to no task. With `overcommit`, it holds just so many.
    std::optional<int> least_cpus;
    std::optional<int> threads_per_core;
    bool overcommit = false;
    bool overlap = false;
    bool exclusive = false;
    /// A step takes all of its job's CPUs, however few its tasks.
    bool whole = false;
    /// The resources are for later steps; the command itself runs once, and reserves none.
    bool allocate = false;
    /// Each "task" is a slot for a sweep's commands; the command itself runs once, and feeds them.
    bool sweep = false;
    /// The step that this one was launched from, whose CPUs it may share.
    std::optional<Id> parent;
    std::optional<Bytes> memory;
    std::optional<Bytes> memory_per_cpu;
    /// The job's limit rises with its need. `memory` is then only where it starts.
    bool memory_grows = false;
    std::optional<Bytes> swap;
    std::optional<int> pids;
    std::optional<int> gpus;
    /// With it, `gpus` counts shares of that size: one, or for a sweep one for each slot.
    std::optional<Bytes> gpu_memory;
    std::string cpu_bind;
    std::string mem_bind;
    std::string gpu_bind;
    std::string gpu_type; ///< See is_of_type().
    std::string distribution;

    int task_count() const { return ntasks.value_or(1); }
    int cpu_count() const {
        const int of_tasks = task_count() * cpus_per_task.value_or(1);
        return overcommit ? least_cpus.value_or(of_tasks)
                          : std::max(of_tasks, least_cpus.value_or(0));
    }
    int share_count() const { return sweep ? task_count() : 1; }
    void forget_memory() {
        memory = memory_per_cpu = std::nullopt;
        memory_grows = false;
    }
    BindingRequest binding() const;

    static void fields(auto& self, auto&& visit) {
        visit("ntasks", self.ntasks);
        visit("cpus_per_task", self.cpus_per_task);
        visit("threads_per_core", self.threads_per_core);
        visit("overcommit", self.overcommit);
        visit("overlap", self.overlap);
        visit("exclusive", self.exclusive);
        visit("allocate", self.allocate);
        visit("sweep", self.sweep);
        visit("parent_step", self.parent);
        visit("memory_limit_bytes", self.memory);
        visit("memory_per_cpu_bytes", self.memory_per_cpu);
        visit("swap_limit_bytes", self.swap);
        visit("pids_limit", self.pids);
        visit("gpus", self.gpus);
        visit("cpu_bind", self.cpu_bind);
        visit("mem_bind", self.mem_bind);
        visit("distribution", self.distribution);
        visit("whole", self.whole);
        visit("gpu_bind", self.gpu_bind);
        visit("gpu_type", self.gpu_type);
        visit("least_cpus", self.least_cpus);
        visit("memory_auto", self.memory_grows);
        visit("gpu_memory_limit_bytes", self.gpu_memory);
    }
};

/// A signal some time before the time limit.
struct Warning {
    std::optional<int> signal;
    Usec lead = 60s;
    /// In an allocation, signal its command instead of its other steps.
    bool to_leader = false;

    static void fields(auto& self, auto&& visit) {
        visit("warning_signal", self.signal);
        visit("warning_lead_usec", self.lead);
        visit("warning_to_leader", self.to_leader);
    }
};

/// Where the tasks' input and output go. An empty name means the client's own descriptor.
struct Streams {
    std::string input;
    std::string output;
    std::string error;
    bool append = false;
    bool label = false;
    bool pty = false;
    /// What is relayed comes through terminals, so that the tasks hold no line back.
    bool unbuffered = false;
    uint16_t rows = 24;
    uint16_t columns = 80;

    static void fields(auto& self, auto&& visit) {
        visit("input", self.input);
        visit("output", self.output);
        visit("error", self.error);
        visit("append", self.append);
        visit("label", self.label);
        visit("pty", self.pty);
        visit("pty_rows", self.rows);
        visit("pty_columns", self.columns);
        visit("unbuffered", self.unbuffered);
    }
};

/// What the kernel says of the process that asked. Only the daemon fills it in.
struct Caller {
    gid_t group = 0;
    int nice = 0;
    int scheduling_policy = 0;
    int io_priority = 0;

    static void fields(auto& self, auto&& visit) {
        visit("gid", self.group);
        visit("nice", self.nice);
        visit("scheduling_policy", self.scheduling_policy);
        visit("io_priority", self.io_priority);
    }
};

/// What the tasks inherit from the caller.
struct Context {
    std::string cwd; ///< Empty for the user's home.
    std::vector<std::string> environment;
    /// Add PATH, HOME, USER, LOGNAME and SHELL where the environment lacks them.
    bool login_environment = true;
    unsigned umask = 022;
    /// The program's name is relative to the job's scratch folder.
    bool program_in_scratch = false;
    /// Soft and hard in turn, for resource 0, 1, ...; -1 is unlimited.
    std::vector<int64_t> rlimits;
    /// With it, `rlimits` are known to be no higher than the caller's own.
    std::optional<Caller> caller = {};

    static void fields(auto& self, auto&& visit) {
        visit("cwd", self.cwd);
        visit("environment", self.environment);
        visit("login_environment", self.login_environment);
        visit("umask", self.umask);
        visit("program_in_scratch", self.program_in_scratch);
        visit("rlimits", self.rlimits);
        visit("caller", self.caller);
    }
};

/// What is done in each task's own process, around its command.
struct TaskHooks {
    /// Add the variables of a login shell where the environment lacks them.
    bool login_profile = false;
    std::string prolog;
    std::string epilog;

    bool any() const { return login_profile || !prolog.empty() || !epilog.empty(); }

    static void fields(auto& self, auto&& visit) {
        visit("login_profile", self.login_profile);
        visit("task_prolog", self.prolog);
        visit("task_epilog", self.epilog);
    }
};

/// What holds for each command of a sweep.
struct EachCommand {
    int retries = 0;
    std::optional<Usec> time_limit;
    std::optional<Bytes> memory;
    std::optional<Bytes> swap;
    std::optional<int> pids;

    static void fields(auto& self, auto&& visit) {
        visit("command_retries", self.retries);
        visit("command_time_limit_usec", self.time_limit);
        visit("command_memory_limit_bytes", self.memory);
        visit("command_swap_limit_bytes", self.swap);
        visit("command_pids_limit", self.pids);
    }
};

/// When a new job may start, and in which order.
struct Queueing {
    std::string dependency;
    /// Cancel it, rather than let it wait, once its dependency can never be met.
    bool kill_on_invalid_dependency = false;
    std::optional<Usec> begin;
    /// It is given up once its time limit, or `least_time`, no longer fits in before then.
    std::optional<Usec> deadline;
    std::optional<Usec> least_time;
    bool hold = false;
    int nice = 0;
    std::optional<std::string> comment;

    /// Whether it may have to wait even on an empty node.
    bool defers() const { return hold || begin || deadline || !dependency.empty(); }

    static void fields(auto& self, auto&& visit) {
        visit("dependency", self.dependency);
        visit("kill_on_invalid_dependency", self.kill_on_invalid_dependency);
        visit("begin_usec", self.begin);
        visit("hold", self.hold);
        visit("nice", self.nice);
        visit("comment", self.comment);
        visit("deadline_usec", self.deadline);
        visit("least_time_usec", self.least_time);
    }
};

/// What describes a new job, and does not shape it.
struct Notes {
    Labels labels;
    Mail mail;
    std::string submit_directory;
    std::optional<int> ntasks_per_node;
    /// Lines for the stderr of the first task, before its own.
    std::vector<std::string> notices;
    std::optional<std::string> submit_line;
    /// See Asked.
    std::vector<std::string> other_flags;

    static void fields(auto& self, auto&& visit) {
        Labels::fields(self.labels, visit);
        Mail::fields(self.mail, visit);
        visit("submit_directory", self.submit_directory);
        visit("ntasks_per_node", self.ntasks_per_node);
        visit("notices", self.notices);
        visit("submit_line", self.submit_line);
        visit("other_flags", self.other_flags);
    }
};

struct Request {
    std::optional<Id> job; ///< To join. Without it, the request makes a job.
    std::string name;
    bool immediate = false;
    bool detach = false;
    bool kill_on_bad_exit = false;
    /// End the step so long after its first task has ended.
    std::optional<Usec> wait_for_tasks;
    std::optional<Usec> time_limit; ///< 0 is unlimited.
    std::string mpi = "auto";
    /// Where the memory limit cannot be enforced, it is only reserved, rather than refused.
    bool memory_if_enforceable = false;
    /// It gets Slurm's variables, Slurm's step numbers in file names, and Slurm's last line.
    bool as_slurm = false;
    /// Slurm's variables for the number of tasks stay as the caller has them.
    bool keeps_task_count = false;
    /// If there are any, each rank runs its own in place of the command.
    std::vector<std::vector<std::string>> rank_commands;
    Resources resources;
    Warning warning;
    Streams streams;
    Context context;
    TaskHooks hooks;
    EachCommand each_command;
    Queueing queueing;
    Notes notes;

    /// One of srun's steps, whose output sattach can ask for.
    bool is_followable() const { return as_slurm && !resources.allocate && !streams.pty; }

    static void fields(auto& self, auto&& visit) {
        visit("job_id", self.job);
        visit("name", self.name);
        visit("immediate", self.immediate);
        visit("detach", self.detach);
        visit("kill_on_bad_exit", self.kill_on_bad_exit);
        visit("time_limit_usec", self.time_limit);
        visit("mpi", self.mpi);
        visit("memory_if_enforceable", self.memory_if_enforceable);
        visit("as_slurm", self.as_slurm);
        visit("rank_commands", self.rank_commands);
        Resources::fields(self.resources, visit);
        Warning::fields(self.warning, visit);
        Streams::fields(self.streams, visit);
        Context::fields(self.context, visit);
        EachCommand::fields(self.each_command, visit);
        Queueing::fields(self.queueing, visit);
        Notes::fields(self.notes, visit);
        TaskHooks::fields(self.hooks, visit);
        visit("wait_for_tasks_usec", self.wait_for_tasks);
        visit("keeps_task_count", self.keeps_task_count);
    }
};

extern template Value to_value(const Request&, Nulls);
extern template Request from_value(const Value&);

/// Throws unless the request makes sense on some node. Messages name the command-line flag.
void validate(const std::vector<std::string>& command, const Request& request);
/// Throws if it is longer than that, or holds a NUL.
void require_text(const char* what, const std::string& text, size_t longest);
/// For a name that an administrator gives, which then stands in lists and in Slurm's output.
void require_plain_name(const char* what, const std::string& name);
void validate_name(const std::string& name);
void validate_time_limit(Usec limit);
void validate_resources(const Resources& asked);
void validate_labels(const Labels& labels);
void validate_other_flags(const std::vector<std::string>& flags);
void validate_queueing(const Queueing& queueing);

} // namespace corral
