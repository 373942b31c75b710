// The record of a job or a step. corral-record(5) explains each field.
#pragma once

#include "base/fields.h"
#include "cgroup/usage.h"
#include "job/energy_figures.h"
#include "job/gpu_figures.h"
#include "job/grant.h"
#include "job/id.h"
#include "job/mail.h"
#include "job/slurm_findings.h"

#include <sys/types.h>

namespace corral {

enum class State { Completed, Failed, Cancelled, Timeout, OutOfMemory, Lost, Requeued };

constexpr auto names_of(State) {
    return std::to_array<std::string_view>(
        {"completed", "failed", "cancelled", "timeout", "out-of-memory", "lost", "requeued"});
}

/// How a process ended: once it has, exactly one of the two is set.
struct Outcome {
    std::optional<int> exit_code;
    std::optional<int> signal;

    static Outcome of(int wait_status);
    /// The highest signal, or else the highest exit code.
    static Outcome worst(const Outcome& a, const Outcome& b);
    bool ended() const { return exit_code || signal; }

    static void fields(auto& self, auto&& visit) {
        visit("exit_code", self.exit_code);
        visit("signal", self.signal);
    }
};

/// Why corral ends something.
struct Cause {
    State state = State::Failed;
    std::string reason;
    std::optional<std::string> by = {};
    /// Stands for the tasks' own outcome, if they have none or it would mislead.
    Outcome outcome = {};
    /// It is set if the job is preempted: how long it has to make way.
    std::optional<Usec> grace = {};

    static void fields(auto& self, auto&& visit) {
        visit("state", self.state);
        visit("reason", self.reason);
        visit("by", self.by);
        visit("grace_usec", self.grace);
        Outcome::fields(self.outcome, visit);
    }
};

struct TaskRecord {
    int rank = 0;
    Outcome outcome;
    CpuSet cpus;
    std::optional<Usec> cpu_user;
    std::optional<Usec> cpu_system;
    std::optional<Bytes> memory_peak;
    std::optional<Bytes> max_rss;
    /// Under Slurm: from its step's start on this node to its own end.
    std::optional<Usec> elapsed = {};

    std::optional<Usec> cpu() const {
        return cpu_user && cpu_system ? std::optional(*cpu_user + *cpu_system) : std::nullopt;
    }
    void take_usage(const Usage& usage) {
        cpu_user = usage.cpu_user;
        cpu_system = usage.cpu_system;
        memory_peak = usage.memory_peak;
    }

    static void fields(auto& self, auto&& visit) {
        visit("rank", self.rank);
        Outcome::fields(self.outcome, visit);
        visit("cpus", self.cpus);
        visit("cpu_user_usec", self.cpu_user);
        visit("cpu_system_usec", self.cpu_system);
        visit("memory_peak_bytes", self.memory_peak);
        visit("max_rss_bytes", self.max_rss);
        visit("elapsed_usec", self.elapsed);
    }
};

/// Use over time, one point an interval.
struct Samples {
    using Series = std::vector<std::optional<int64_t>>;

    Usec interval = 1s;
    Series millicpus;
    Series memory_bytes;
    Series milliwatts;
    // These two are empty without GPUs.
    Series gpu_percent = {};
    Series gpu_memory_bytes = {};

    static void fields(auto& self, auto&& visit) {
        visit("interval_usec", self.interval);
        visit("millicpus", self.millicpus);
        visit("memory_bytes", self.memory_bytes);
        visit("milliwatts", self.milliwatts);
        visit("gpu_percent", self.gpu_percent);
        visit("gpu_memory_bytes", self.gpu_memory_bytes);
    }
};

/// What a job names of the site. A name that this node does not know is only recorded.
struct Labels {
    std::optional<std::string> partition;
    std::optional<std::string> account;
    std::optional<std::string> qos;
    std::optional<std::string> constraint;
    std::optional<std::string> reservation;
    std::optional<std::string> licenses;

    static void fields(auto& self, auto&& visit) {
        visit("partition", self.partition);
        visit("account", self.account);
        visit("qos", self.qos);
        visit("constraint", self.constraint);
        visit("reservation", self.reservation);
        visit("licenses", self.licenses);
    }
};

/// What a job's first step is: its work, a shell or command that launches steps, or a script.
enum class JobKind { Step, Allocation, Batch };

constexpr auto names_of(JobKind) {
    return std::to_array<std::string_view>({"step", "allocation", "batch"});
}

/// What a job asked for, where the rest of its record does not say so.
struct Asked {
    std::optional<int> ntasks;
    std::optional<int> cpus_per_task;
    std::optional<int> least_cpus;
    std::optional<int> gpus;
    std::optional<Bytes> memory;
    std::optional<Bytes> memory_per_cpu;
    bool memory_grows = false;
    std::optional<Bytes> gpu_memory;
    bool exclusive = false;
    std::optional<bool> requeue;
    std::string input;
    std::string output;
    std::string error;
    Mail mail;
    std::optional<Usec> deadline;
    std::optional<Usec> least_time;
    /// Like "wckey=x": flags of Slurm's that are only shown again.
    std::vector<std::string> other_flags;

    std::optional<std::string> other_flag(std::string_view name) const;

    static void fields(auto& self, auto&& visit) {
        visit("cpus_per_task", self.cpus_per_task);
        visit("gpus", self.gpus);
        visit("memory_bytes", self.memory);
        visit("memory_per_cpu_bytes", self.memory_per_cpu);
        visit("exclusive", self.exclusive);
        visit("requeue", self.requeue);
        visit("input", self.input);
        visit("output", self.output);
        visit("error", self.error);
        Mail::fields(self.mail, visit);
        visit("ntasks", self.ntasks);
        visit("least_cpus", self.least_cpus);
        visit("deadline_usec", self.deadline);
        visit("least_time_usec", self.least_time);
        visit("other_flags", self.other_flags);
        visit("memory_auto", self.memory_grows);
        visit("gpu_memory_bytes", self.gpu_memory);
    }
};

/// An array's elements, by what has become of them. Each list is like "1-5,8,10-20:2".
struct ArrayTally {
    std::string indices;
    std::string waiting;   ///< Those that have no job of their own yet.
    std::string failed;    ///< Those whose job ended in any state but completed.
    std::string unstarted; ///< Those that were cancelled with the array, and so have no record.
    std::optional<int> most_at_once;

    static void fields(auto& self, auto&& visit) {
        visit("indices", self.indices);
        visit("waiting", self.waiting);
        visit("failed", self.failed);
        visit("unstarted", self.unstarted);
        visit("most_at_once", self.most_at_once);
    }
};

/// How far a sweep has come with its commands, or an array with its elements.
struct Tally {
    std::optional<int64_t> total; ///< A sweep that reads a pipe knows it only at the end.
    int64_t completed = 0;
    int64_t failed = 0; ///< In any other state.
    int64_t running = 0;
    int64_t suspended = 0; ///< Of those that run.

    /// At the pace so far.
    std::optional<Usec> time_to_go(Usec elapsed) const;

    static void fields(auto& self, auto&& visit) {
        visit("total", self.total);
        visit("completed", self.completed);
        visit("failed", self.failed);
        visit("running", self.running);
        visit("suspended", self.suspended);
    }
};

/// What a real Slurm says of a job of its own, beside its id and account.
struct SlurmFacts {
    std::optional<std::string> array_job_id;
    std::optional<std::string> array_task_id;
    std::optional<std::string> het_job_id;
    std::optional<std::string> het_job_offset;
    /// The elements of its array, or the components of its heterogeneous job.
    std::optional<int> member_count;
    std::optional<std::string> nodes; ///< The job's, as a hostlist.
    std::optional<int> node_count;    ///< Of this job or step.
    std::optional<std::string> state;

    const std::optional<std::string>& leader() const {
        return array_job_id ? array_job_id : het_job_id;
    }

    static void fields(auto& self, auto&& visit) {
        visit("slurm_array_job_id", self.array_job_id);
        visit("slurm_array_task_id", self.array_task_id);
        visit("slurm_het_job_id", self.het_job_id);
        visit("slurm_het_job_offset", self.het_job_offset);
        visit("slurm_member_count", self.member_count);
        visit("slurm_nodes", self.nodes);
        visit("slurm_node_count", self.node_count);
        visit("slurm_state", self.state);
    }
};

struct Record {
    Id id;
    /// How often its job had been requeued. With the id, it tells one record from all others.
    int restarts = 0;
    /// For an element of an array, and for its steps.
    std::optional<Id> array_job;
    std::optional<int> array_index;
    /// For an array itself, which runs nothing of its own.
    std::optional<ArrayTally> array;
    /// For a sweep, and for the job that it is the first step of; and while it lasts, for an array.
    std::optional<Tally> tally;
    std::optional<JobKind> job_kind;
    /// Only a job has it.
    std::optional<Asked> asked;
    std::string node;
    std::optional<std::string> slurm_job_id;
    std::optional<std::string> slurm_step_id;
    std::optional<std::string> slurm_account;
    SlurmFacts slurm;
    Labels labels;
    std::optional<std::string> comment;
    std::string name;
    std::string user;
    uid_t uid = static_cast<uid_t>(-1);
    std::vector<std::string> command;
    /// For one of Slurm's commands: its words, as they were typed.
    std::optional<std::string> submit_line;
    std::string cwd;
    std::vector<std::string> output_files;
    int ntasks = 1;
    CpuSet cpus;
    int allocated_cpus = 0;
    std::optional<std::string> cpu_confinement;
    std::vector<std::string> gpus;
    std::optional<Bytes> memory_limit;
    std::optional<Bytes> memory_reserved;
    std::vector<MemoryStep> memory_steps;
    std::optional<Usec> time_limit;
    /// Those that "systemctl set-property" has put on its unit, like "CPUQuota=50%".
    std::vector<std::string> imposed_limits;

    State state = State::Lost;
    std::optional<std::string> reason;
    std::optional<std::string> cancelled_by;
    /// It was requeued or cancelled to make way for another job.
    std::optional<bool> preempted;
    std::optional<int> first_failed_rank;
    std::optional<int> attempts;
    Outcome outcome;

    Usec submitted{};
    std::optional<Usec> start;
    std::optional<Usec> end;
    std::optional<Usec> elapsed;
    std::optional<Usec> suspended;
    /// How long it had made way for other jobs; for a sweep, the mean over its slots.
    std::optional<Usec> given_back;

    Usage usage;
    std::optional<Bytes> memory_anon_peak;
    std::optional<Bytes> max_task_rss;
    energy::Figures energy;
    GpuFigures gpu;
    std::vector<TaskRecord> tasks;
    std::optional<Samples> samples;
    /// Under Slurm: why the figures lack a part of the run.
    std::optional<std::string> unmeasured;
    /// Only a job of Slurm's has them.
    std::optional<SlurmFindings> findings;

    /// The id that its user knows it by: "slurm:123.0" for one of Slurm's, "42_7" in an array.
    std::string label() const;
    /// "step 42.0", "job slurm:123".
    std::string title() const;
    /// Like 42_7, for an array's element and its steps.
    std::optional<Id> element() const {
        return array_job && array_index ? std::optional(array_job->step(0).command(*array_index))
                                        : std::nullopt;
    }
    /// For how long it had its resources, which a job that a user suspends keeps.
    Usec time_held() const {
        return std::max(elapsed.value_or(0us) + suspended.value_or(0us) - given_back.value_or(0us),
                        0us);
    }
    /// The part of that in which it could use them.
    Usec time_at_work() const { return std::min(time_held(), elapsed.value_or(0us)); }
    /// At its peak, on its fullest node, and without page cache.
    std::optional<Bytes> memory_needed() const {
        return findings && findings->memory_needed ? findings->memory_needed : memory_anon_peak;
    }
    /// A share counts as its part of a card.
    double gpus_held() const { return gpu.share.value_or(static_cast<double>(gpus.size())); }
    void take_grant(const Grant& grant);
    void take_cause(const Cause& cause);
    /// For a step of Slurm's: takes what it has in common with its job.
    void join_slurm_job(const Record& job);
    /// For a job's record: adds a finished step's use.
    void add_step(const Record& step);
    /// What "corral run" exits with.
    int exit_status() const;

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("node", self.node);
        visit("slurm_job_id", self.slurm_job_id);
        visit("slurm_step_id", self.slurm_step_id);
        visit("slurm_account", self.slurm_account);
        visit("name", self.name);
        visit("user", self.user);
        visit("uid", self.uid);
        visit("command", self.command);
        visit("cwd", self.cwd);
        visit("output_files", self.output_files);
        visit("ntasks", self.ntasks);
        visit("cpus", self.cpus);
        visit("allocated_cpus", self.allocated_cpus);
        visit("cpu_confinement", self.cpu_confinement);
        visit("gpus", self.gpus);
        visit("memory_limit_bytes", self.memory_limit);
        visit("time_limit_usec", self.time_limit);
        visit("state", self.state);
        visit("reason", self.reason);
        visit("cancelled_by", self.cancelled_by);
        visit("first_failed_rank", self.first_failed_rank);
        visit("attempts", self.attempts);
        Outcome::fields(self.outcome, visit);
        visit("submit_usec", self.submitted);
        visit("start_usec", self.start);
        visit("end_usec", self.end);
        visit("elapsed_usec", self.elapsed);
        visit("suspended_usec", self.suspended);
        Usage::fields(self.usage, visit);
        visit("memory_anon_peak_bytes", self.memory_anon_peak);
        visit("max_task_rss_bytes", self.max_task_rss);
        energy::Figures::fields(self.energy, visit);
        GpuFigures::fields(self.gpu, visit);
        visit("tasks", self.tasks);
        visit("samples", self.samples);
        visit("memory_reserved_bytes", self.memory_reserved);
        visit("restarts", self.restarts);
        visit("array_job_id", self.array_job);
        visit("array_index", self.array_index);
        visit("array", self.array);
        Labels::fields(self.labels, visit);
        visit("comment", self.comment);
        visit("job_kind", self.job_kind);
        visit("asked", self.asked);
        SlurmFacts::fields(self.slurm, visit);
        visit("tally", self.tally);
        visit("imposed_limits", self.imposed_limits);
        visit("submit_line", self.submit_line);
        visit("unmeasured", self.unmeasured);
        visit("findings", self.findings);
        visit("preempted", self.preempted);
        visit("given_back_usec", self.given_back);
        visit("memory_steps", self.memory_steps);
    }
};

/// The latest run of a job that has a record.
struct PastRun {
    Id job;
    int restarts = 0;
    /// As Record::element().
    std::optional<Id> element = {};
};

// Compiled once, because every part of corral converts records.
extern template Value to_value(const Record&, Nulls);
extern template Record from_value(const Value&);
extern template Value changed_from_default(const Record&);

/// The command as a record keeps it: its first 16 KiB, and then "…".
std::vector<std::string> abridge_command(const std::vector<std::string>& command);

} // namespace corral
