// What the Slurm plugins and corral tell each other. Both ends are root.
//
// The plugin registers a step with the daemon, and then talks to that step's keeper. A slurmstepd
// outlives upgrades, so these only ever gain fields.
#pragma once

#include "base/bytes.h"
#include "base/duration.h"
#include "base/paths.h"
#include "energy/account.h"

#include <sys/types.h>

#include <optional>

namespace corral::slurm {

/// For root alone. It has the daemon's socket, and one for each job's keeper, named by Slurm's id.
inline std::string socket_folder(const Paths& paths) {
    return paths.runtime + "/slurm-sockets";
}
inline constexpr const char* daemon_socket = "steps";
/// systemd listens here if the site wants summaries in Slurm's database.
inline constexpr const char* summary_socket = "/run/corral-slurm-summary";

/// Also the options of RegisterSlurmStep.
struct Registration {
    std::string job_id;
    std::string step_id; ///< A number, "batch", "extern" or "interactive".
    std::string account;
    std::string name;
    std::string cwd;
    uid_t uid = static_cast<uid_t>(-1);
    int ntasks = 1; ///< On this node, like the CPUs, the memory and the GPUs.
    int cpus = 0;
    std::optional<Bytes> memory;
    std::string gpus; ///< Slurm's numbers for them, like "0,2".
    std::optional<int> step_nodes;
    std::optional<int> job_nodes;
    int job_cores = 0;
    std::optional<Bytes> job_memory;
    // Only a batch step knows these.
    std::optional<std::string> array_job_id;
    std::optional<std::string> array_task_id;
    std::optional<int> array_size;
    // How to ask slurmctld about the job.
    std::string slurm_conf;
    std::string node;

    static void fields(auto& self, auto&& visit) {
        visit("slurm_job_id", self.job_id);
        visit("slurm_step_id", self.step_id);
        visit("slurm_account", self.account);
        visit("name", self.name);
        visit("cwd", self.cwd);
        visit("uid", self.uid);
        visit("ntasks", self.ntasks);
        visit("allocated_cpus", self.cpus);
        visit("memory_limit_bytes", self.memory);
        visit("gpus", self.gpus);
        visit("step_nodes", self.step_nodes);
        visit("job_nodes", self.job_nodes);
        visit("job_cores", self.job_cores);
        visit("job_memory_bytes", self.job_memory);
        visit("array_job_id", self.array_job_id);
        visit("array_task_id", self.array_task_id);
        visit("array_size", self.array_size);
        visit("slurm_conf", self.slurm_conf);
        visit("node", self.node);
    }
};

/// The first message on the daemon's socket, which the daemon then hands to the step's keeper.
struct Register {
    static constexpr const char* type = "register";
    std::vector<std::string> command;
    Registration step;

    static void fields(auto& self, auto&& visit) {
        visit("command", self.command);
        visit("step", self.step);
    }
};

// From the plugin to the step's keeper. A keeper may read them late, so they say when it was.

/// The first message. Carries slurmstepd's pidfd, and a socket for AskEnergy.
struct Hello {
    static constexpr const char* type = "hello";
    static void fields(auto&, auto&&) {}
};

/// The task has been forked, and runs nothing until the keeper has answered Noted. Carries its
/// pidfd; for an extern step, which has no task, that of slurmstepd. A batch step's also carries
/// the job's log, which is slurmstepd's stderr.
struct TaskForked {
    static constexpr const char* type = "task-forked";
    int rank = 0;
    pid_t pid = 0;                 ///< In the namespace of slurmstepd. Keepers go by the pidfd.
    std::optional<Usec> time = {}; ///< Monotonic.
    /// After this, the task runs without the answer.
    std::optional<Usec> deadline = {};

    static void fields(auto& self, auto&& visit) {
        visit("rank", self.rank);
        visit("pid", self.pid);
        visit("time_usec", self.time);
        visit("deadline_usec", self.deadline);
    }
};

/// Slurm keeps the task's cgroup until the keeper has answered Noted.
struct TaskExited {
    static constexpr const char* type = "task-exited";
    int rank = 0;
    int wait_status = 0;
    std::optional<Bytes> max_rss; ///< Of all that slurmstepd has reaped so far.
    std::optional<Usec> time = {};

    static void fields(auto& self, auto&& visit) {
        visit("rank", self.rank);
        visit("wait_status", self.wait_status);
        visit("max_rss_bytes", self.max_rss);
        visit("time_usec", self.time);
    }
};

/// slurmstepd has finished with the step, in good order. An extern step's cgroup stays until the
/// keeper has answered Noted.
struct Goodbye {
    static constexpr const char* type = "goodbye";
    static void fields(auto&, auto&&) {}
};

/// From the keeper.
struct Noted {
    static constexpr const char* type = "noted";
    static void fields(auto&, auto&&) {}
};

// Between the plugins and the job's keeper.

/// From the energy plugin.
struct AskEnergy {
    static constexpr const char* type = "ask-energy";
    static void fields(auto&, auto&&) {}
};

/// The answer: what Slurm is to book for the step so far.
struct EnergySoFar {
    static constexpr const char* type = "energy-so-far";
    energy::Interim figures;

    static void fields(auto& self, auto&& visit) { energy::Interim::fields(self.figures, visit); }
};

/// From the epilog: Slurm will start no more steps of the job here. It also goes to the service
/// that writes summaries.
struct JobOver {
    static constexpr const char* type = "job-over";
    std::string job_id;
    std::string nodes; ///< A hostlist.
    std::string node;
    std::string slurm_conf;

    static void fields(auto& self, auto&& visit) {
        visit("job_id", self.job_id);
        visit("nodes", self.nodes);
        visit("node", self.node);
        visit("slurm_conf", self.slurm_conf);
    }
};

// What corral-slurm-query prints.

/// This node, as Slurm counts.
struct NodeSize {
    int cpus = 0; ///< Those that jobs can have.
    int cpus_per_core = 1;

    static void fields(auto& self, auto&& visit) {
        visit("cpus", self.cpus);
        visit("cpus_per_core", self.cpus_per_core);
    }
};

/// Whether Slurm gives this node jobs.
struct NodeStanding {
    bool drained = false;
    bool down = false;
    std::string reason;
};

/// What slurmctld knows of a job: of its latest run, that is.
struct Answer {
    /// As sacct spells it, like "CANCELLED". Empty if slurmctld has forgotten the job.
    std::string state;
    int wait_status = 0;
    int restarts = 0;
    std::string name;
    std::optional<std::string> account;
    std::optional<std::string> partition;
    std::optional<std::string> qos;
    std::optional<std::string> command;
    std::string cwd;
    std::optional<std::string> nodes; ///< Not while it is completing.
    int node_count = 0;
    int cpus = 0; ///< On all of its nodes.
    std::optional<Usec> time_limit;
    Usec submitted{};
    Usec start{};
    Usec end{};
    Usec suspended{};
    /// Then `end` is when that suspension began.
    bool ended_suspended = false;
    std::optional<std::string> array_job_id;
    std::optional<std::string> array_task_id;
    std::optional<std::string> het_job_id;
    std::optional<std::string> het_job_offset;
    std::optional<int> het_size;
    /// Only if it was asked for.
    std::optional<NodeSize> node;
    uid_t uid = 0;
    std::optional<std::string> batch_host; ///< Where its script runs, if it has one.
    int tasks = 0;

    static void fields(auto& self, auto&& visit) {
        visit("state", self.state);
        visit("wait_status", self.wait_status);
        visit("restarts", self.restarts);
        visit("name", self.name);
        visit("account", self.account);
        visit("partition", self.partition);
        visit("qos", self.qos);
        visit("command", self.command);
        visit("cwd", self.cwd);
        visit("nodes", self.nodes);
        visit("node_count", self.node_count);
        visit("cpus", self.cpus);
        visit("time_limit_usec", self.time_limit);
        visit("submit_usec", self.submitted);
        visit("start_usec", self.start);
        visit("end_usec", self.end);
        visit("suspended_usec", self.suspended);
        visit("ended_suspended", self.ended_suspended);
        visit("array_job_id", self.array_job_id);
        visit("array_task_id", self.array_task_id);
        visit("het_job_id", self.het_job_id);
        visit("het_job_offset", self.het_job_offset);
        visit("het_size", self.het_size);
        visit("node", self.node);
        visit("uid", self.uid);
        visit("batch_host", self.batch_host);
        visit("tasks", self.tasks);
    }
};

} // namespace corral::slurm
