// The [Node] section of corral.conf.
#pragma once

#include "base/bytes.h"
#include "base/cpu_set.h"
#include "base/duration.h"
#include "base/paths.h"
#include "job/id.h"

#include <optional>

namespace corral {

/// The settings that a job takes with it, and keeps through any reload.
struct JobPolicy {
    Usec kill_wait = 30s;
    Usec unkillable_timeout = 60s;
    Usec hook_timeout = 5min;
    std::string prolog;
    std::string epilog;
    std::string scratch_root = "/var/tmp/corral";

    std::string scratch_of(const Id& job) const { return scratch_root + "/" + job.text(); }

    static void fields(auto& self, auto&& visit) {
        visit("kill_wait_usec", self.kill_wait);
        visit("unkillable_timeout_usec", self.unkillable_timeout);
        visit("hook_timeout_usec", self.hook_timeout);
        visit("prolog", self.prolog);
        visit("epilog", self.epilog);
        visit("scratch_root", self.scratch_root);
    }
};

struct NodeConfig {
    /// Throws on the first mistake, naming its file and line.
    static NodeConfig load(const std::string& directory, Mode mode);

    JobPolicy policy;
    CpuSet reserved_cpus;
    bool confine_logins = false;
    std::optional<Bytes> default_memory_per_cpu;
    std::optional<Usec> default_time;
    std::optional<Usec> max_time;
    std::optional<int> max_cpus_per_user;
    std::optional<int> max_gpus_per_user;
    std::optional<int> max_pids_per_job;
    std::string drain_hook;
    std::optional<Usec> history_max_age;
};

} // namespace corral
