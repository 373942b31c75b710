// The [Node], [Partition], [Group], [User] and [Slurm] sections of corral.conf.
#pragma once

#include "base/bytes.h"
#include "base/cpu_set.h"
#include "base/duration.h"
#include "base/paths.h"
#include "job/amounts.h"
#include "job/id.h"
#include "job/user_limits.h"

#include <array>
#include <map>
#include <optional>

namespace corral {

/// What a job of Slurm's pays for: the CPU time that it uses, or the CPUs that it holds.
enum class Charging { Used, Held };

constexpr auto names_of(Charging) {
    return std::to_array<std::string_view>({"used", "held"});
}

struct SlurmSettings {
    /// Throws on the first mistake in [Slurm], naming its file and line.
    static SlurmSettings load(const std::string& directory);

    bool end_lost_steps = true;
    bool drain_node = true;
    bool report_in_output = false;
    Charging energy = Charging::Used;
};

/// The settings that a job takes with it, and keeps through any reload.
struct JobPolicy {
    Usec kill_wait = 30s;
    Usec unkillable_timeout = 60s;
    Usec hook_timeout = 5min;
    std::string prolog;
    std::string epilog;
    std::string scratch_root = "/var/tmp/corral";
    Charging slurms_energy = Charging::Used;
    bool ends_lost_steps = true;

    std::string scratch_of(const Id& job) const { return scratch_root + "/" + job.text(); }

    static void fields(auto& self, auto&& visit) {
        visit("kill_wait_usec", self.kill_wait);
        visit("unkillable_timeout_usec", self.unkillable_timeout);
        visit("hook_timeout_usec", self.hook_timeout);
        visit("prolog", self.prolog);
        visit("epilog", self.epilog);
        visit("scratch_root", self.scratch_root);
        visit("slurms_energy", self.slurms_energy);
        visit("ends_lost_steps", self.ends_lost_steps);
    }
};

enum class Order { Fair, Submission };

constexpr auto names_of(Order) {
    return std::to_array<std::string_view>({"fair", "submission"});
}

struct NodeConfig {
    /// Throws on the first mistake, naming its file and line.
    static NodeConfig load(const std::string& directory, Mode mode);

    /// The user's own section wins; then the most generous of their groups'; then [Node].
    UserLimits limits_of(const std::string& user, const std::vector<std::string>& in_groups) const;
    /// Those whose members have limits or rights of their own.
    std::vector<std::string> named_groups() const;
    /// Null if that name has no limits of its own.
    const Partition* find_partition(std::string_view name) const;
    /// That, or else the default one.
    const Partition& partition_of(std::string_view name) const;
    std::string_view default_partition_name() const;
    /// The default one, those of Partitions=, and those that have a section.
    std::vector<std::string> listed_partitions() const;

    JobPolicy policy;
    SlurmSettings slurm;
    CpuSet reserved_cpus;
    /// If it is not set, it follows from the size of the node.
    std::optional<Bytes> reserved_memory;
    std::vector<std::string> excluded_gpus;
    bool confine_logins = false;
    UserLimits limits;
    std::map<std::string, UserLimits> users;
    std::map<std::string, UserLimits> groups;
    /// Those that have a section, in its order.
    std::vector<Partition> partitions;
    Amounts licenses;
    /// Kept free for each idle GPU.
    int cpus_per_gpu = 0;
    Order order = Order::Fair;
    int max_array_size = 1'000'001;
    /// The names that a job may give beside those. With none listed, it may give any.
    std::vector<std::string> partition_names;
    std::vector<std::string> features;
    std::string drain_hook;
    std::string mail_program = "/usr/sbin/sendmail";
    std::optional<Usec> history_max_age;
    Usec keep_environment = 24h * 7;
    /// Why a setting that could be read has not been applied.
    std::optional<std::string> warning;
};

} // namespace corral
