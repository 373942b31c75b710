// What the configuration allows a user, and a job in a partition.
#pragma once

#include "base/bytes.h"
#include "base/duration.h"

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace corral {

/// The partition, or QOS, of jobs that use what is idle. It needs no section.
inline constexpr const char* scavenger_partition = "scavenger";
/// That of a job which names none, unless the configuration has another.
inline constexpr const char* default_partition = "main";

/// What becomes of a job whose GPUs stay idle after its warning. The mildest comes last.
enum class IdleAction { Cancel, Requeue, Warn };

constexpr auto names_of(IdleAction) {
    return std::to_array<std::string_view>({"cancel", "requeue", "warn"});
}

/// Caps and defaults that can differ from user to user. Where one is not set, there is no limit.
struct UserLimits {
    std::optional<Bytes> default_memory_per_cpu;
    std::optional<Usec> default_time;
    std::optional<Usec> max_time;
    std::optional<int> max_cpus;
    std::optional<int> max_gpus;
    std::optional<Bytes> max_memory;
    std::optional<int> max_jobs;
    std::optional<int> max_pids_per_job;
    std::optional<int> max_waiting_jobs = 200'000;
    std::optional<double> weight;
    std::optional<Usec> idle_gpu_time = 1h;
    std::optional<IdleAction> idle_gpu_action = IdleAction::Warn;
    /// The settings that come from another section than [Node].
    std::set<std::string, std::less<>> keys;
    /// The user's groups, as far as the configuration names them.
    std::vector<std::string> groups;
};

struct Partition {
    static constexpr int highest_priority = 65533;

    std::string name;
    bool is_default = false;
    int priority = 1;
    /// With none, it is open to all.
    std::vector<std::string> allowed_groups = {};
    /// Its jobs are scavengers.
    bool preemptible = false;
    /// How long one of its jobs may take to make way for another.
    Usec grace = 2min;
    /// For all its jobs together.
    std::optional<int> max_cpus = {};
    std::optional<int> max_gpus = {};
    /// Its caps count only what a user has in this partition.
    UserLimits limits = {};
};

/// What holds for one job. A partition's setting replaces that of [Node]. If the user has a setting
/// of their own too, the lower one holds.
struct JobLimits {
    JobLimits(const UserLimits& user, const Partition& partition);

    std::optional<Bytes> default_memory_per_cpu;
    std::optional<Usec> max_time;
    std::optional<Usec> default_time;
    std::optional<int> max_pids;
};

} // namespace corral
