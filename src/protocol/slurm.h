// What the Slurm plugin tells corral. Both ends are root.
//
// The plugin registers a step over the bus, and gets a socket to that step's keeper. A slurmstepd
// outlives upgrades, so these only ever gain fields.
#pragma once

#include "base/bytes.h"

#include <sys/types.h>

#include <optional>

namespace corral::slurm {

/// The options of RegisterSlurmStep.
struct Registration {
    std::string job_id;
    std::string step_id; ///< A number, "batch", "extern" or "interactive".
    std::string account;
    std::string name;
    std::string cwd;
    uid_t uid = static_cast<uid_t>(-1);
    int ntasks = 1; ///< On this node, like the rest.
    int cpus = 0;
    std::optional<Bytes> memory;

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
    }
};

/// The first letter. Carries slurmstepd's pidfd.
struct Hello {
    static constexpr const char* type = "hello";
    static void fields(auto&, auto&&) {}
};

/// The task has been forked, and runs nothing until the keeper has answered Noted.
struct TaskForked {
    static constexpr const char* type = "task-forked";
    int rank = 0;
    pid_t pid = 0;

    static void fields(auto& self, auto&& visit) {
        visit("rank", self.rank);
        visit("pid", self.pid);
    }
};

/// Slurm keeps the task's cgroup until the keeper has answered Noted.
struct TaskExited {
    static constexpr const char* type = "task-exited";
    int rank = 0;
    int wait_status = 0;
    std::optional<Bytes> max_rss; ///< Of all that slurmstepd has reaped so far.

    static void fields(auto& self, auto&& visit) {
        visit("rank", self.rank);
        visit("wait_status", self.wait_status);
        visit("max_rss_bytes", self.max_rss);
    }
};

/// slurmstepd has finished with the step, in good order.
struct Goodbye {
    static constexpr const char* type = "goodbye";
    static void fields(auto&, auto&&) {}
};

/// From the keeper.
struct Noted {
    static constexpr const char* type = "noted";
    static void fields(auto&, auto&&) {}
};

} // namespace corral::slurm
