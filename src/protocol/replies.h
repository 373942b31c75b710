// What the daemon says of the node, and of a job that has not ended. The keys are public JSON.
#pragma once

#include "job/reservation.h"
#include "job/status.h"
#include "job/wait.h"
#include "topology/gpu_sample.h"
#include "topology/topology.h"

namespace corral {

/// What a waiting job has beside its record.
struct WaitingFields {
    std::optional<Wait> waits_for;
    std::optional<Usec> estimated_start;
    std::optional<Usec> begin;
    std::optional<std::string> dependency;
    std::optional<std::string> unmet_dependency;
    bool held = false;
    bool held_by_admin = false;
    int nice = 0;
    /// An administrator has put it before all others.
    bool first = false;
    int cpus = 0;
    int gpus = 0;
    std::optional<Bytes> memory;

    static void fields(auto& self, auto&& visit) {
        visit("waits_for", self.waits_for);
        visit("estimated_start_usec", self.estimated_start);
        visit("begin_usec", self.begin);
        visit("dependency", self.dependency);
        visit("unmet_dependency", self.unmet_dependency);
        visit("held", self.held);
        visit("held_by_admin", self.held_by_admin);
        visit("nice", self.nice);
        visit("requested_cpus", self.cpus);
        visit("requested_gpus", self.gpus);
        visit("requested_memory_bytes", self.memory);
        visit("first", self.first);
    }
};

/// What a job or step has beside its record until it ends.
struct LiveFields {
    std::string unit;
    std::optional<std::vector<pid_t>> pids;
    std::optional<Bytes> memory_anonymous;
    std::optional<Usec> time_to_go;
    /// Now: of all its GPUs, and of each.
    std::optional<double> gpu_percent = {};
    std::optional<Bytes> gpu_memory = {};
    std::vector<GpuUse> gpu_use = {};
    std::optional<Usec> gpus_idle = {};

    static void fields(auto& self, auto&& visit) {
        visit("unit", self.unit);
        visit("pids", self.pids);
        visit("memory_anon_bytes", self.memory_anonymous);
        visit("time_to_go_usec", self.time_to_go);
        visit("gpu_percent", self.gpu_percent);
        visit("gpu_memory_bytes", self.gpu_memory);
        visit("gpu_use", self.gpu_use);
        visit("gpu_idle_usec", self.gpus_idle);
    }
};

/// What a running sweep has beside those.
struct SweepFields {
    struct Command {
        Id id;
        std::string line;
        Usec start{};

        static void fields(auto& self, auto&& visit) {
            visit("id", self.id);
            visit("line", self.line);
            visit("start_usec", self.start);
        }
    };
    std::vector<Command> running;

    static void fields(auto& self, auto&& visit) { visit("running_commands", self.running); }
};

/// A job or step that has not ended, as far as the caller may see it.
struct Alive {
    /// So far. Its `state` means nothing yet.
    Record record;
    Phase phase = Phase::Pending;
    LiveFields live = {};
    std::optional<WaitingFields> waiting = {};
    std::optional<SweepFields> sweep = {};

    enum class Verbosity { Whole, Brief };
    /// As the bus and --json show it: one object, with the phase as its `state`.
    Value flattened(Verbosity verbosity = Verbosity::Whole) const;

    static void fields(auto& self, auto&& visit) {
        visit("record", self.record);
        visit("phase", self.phase);
        visit("live", self.live);
        visit("waiting", self.waiting);
        visit("sweep", self.sweep);
    }
};

enum class NodeState { Up, Draining, Drained };

constexpr auto names_of(NodeState) {
    return std::to_array<std::string_view>({"up", "draining", "drained"});
}

/// The limits are the caller's.
struct PartitionReport {
    std::string name;
    bool is_default = false;
    /// It is shown only to those who ask for it.
    bool hidden = false;
    int priority = 1;
    bool preemptible = false;
    Usec grace{};
    std::vector<std::string> allowed_groups;
    std::optional<Usec> max_time;
    std::optional<Usec> default_time;
    std::optional<Bytes> default_memory_per_cpu;
    std::optional<int> max_cpus;
    std::optional<int> max_gpus;

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("default", self.is_default);
        visit("hidden", self.hidden);
        visit("priority", self.priority);
        visit("preemptible", self.preemptible);
        visit("grace_usec", self.grace);
        visit("allowed_groups", self.allowed_groups);
        visit("max_time_usec", self.max_time);
        visit("default_time_usec", self.default_time);
        visit("default_memory_per_cpu_bytes", self.default_memory_per_cpu);
        visit("max_cpus", self.max_cpus);
        visit("max_gpus", self.max_gpus);
    }
};

struct LicenseReport {
    std::string name;
    int64_t total = 0;
    int64_t used = 0;

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("total", self.total);
        visit("used", self.used);
    }
};

/// A user's place in the fair turns.
struct UserStanding {
    uid_t uid = 0;
    double weight = 1;
    /// As time of the whole node.
    Usec recent_use{};
    /// From 1, which goes first. Equals have the same.
    int turn = 1;

    static void fields(auto& self, auto&& visit) {
        visit("uid", self.uid);
        visit("weight", self.weight);
        visit("recent_use_usec", self.recent_use);
        visit("turn", self.turn);
    }
};

/// The reply of GetNode. The limits are the caller's.
struct NodeReport {
    struct Holder {
        Id id;
        uid_t uid = 0;
        CpuSet cpus;
        std::vector<std::string> gpus;
        std::optional<Bytes> memory;
        /// With it, `gpus` names a card once for each share of that size.
        std::optional<Bytes> gpu_memory = {};

        static void fields(auto& self, auto&& visit) {
            visit("id", self.id);
            visit("uid", self.uid);
            visit("cpus", self.cpus);
            visit("gpus", self.gpus);
            visit("memory_bytes", self.memory);
            visit("gpu_memory_bytes", self.gpu_memory);
        }
    };
    struct Fault {
        std::string subject;
        std::string message;
        int64_t count = 0;

        static void fields(auto& self, auto&& visit) {
            visit("subject", self.subject);
            visit("message", self.message);
            visit("count", self.count);
        }
    };

    std::string node;
    NodeState state = NodeState::Up;
    std::optional<std::string> drain_reason;
    std::optional<Usec> drained;
    std::optional<uid_t> drained_by;
    std::optional<std::string> planned_drain_reason;
    std::optional<Usec> planned_drain;
    int64_t pending_jobs = 0;
    std::string summary;
    Topology topology;
    CpuSet reserved_cpus;
    std::vector<Gpu> gpus;
    std::vector<Gpu> withheld_gpus;
    std::vector<GpuOutsider> gpu_outsiders;
    std::optional<int> max_cpus_per_user;
    std::optional<Usec> max_time;
    std::optional<Usec> default_time;
    std::optional<Bytes> default_memory_per_cpu;
    int max_array_size = 0;
    Usec kill_wait{};
    std::vector<std::string> partitions;
    std::vector<PartitionReport> partition_limits;
    std::vector<Reservation> reservations;
    std::vector<LicenseReport> licenses;
    /// Those who have jobs, or have had lately, and the caller.
    std::vector<UserStanding> standings;
    std::vector<std::string> features;
    std::optional<Id> next_job;
    std::vector<std::string> controllers;
    std::vector<Holder> holders;
    std::vector<Fault> faults;
    std::string version;
    /// An object with a count for each state.
    Value steps_ended;

    static void fields(auto& self, auto&& visit) {
        visit("node", self.node);
        visit("state", self.state);
        visit("drain_reason", self.drain_reason);
        visit("drained_usec", self.drained);
        visit("drained_by_uid", self.drained_by);
        visit("planned_drain_reason", self.planned_drain_reason);
        visit("planned_drain_usec", self.planned_drain);
        visit("pending_jobs", self.pending_jobs);
        visit("summary", self.summary);
        visit("topology", self.topology);
        visit("reserved_cpus", self.reserved_cpus);
        visit("gpus", self.gpus);
        visit("withheld_gpus", self.withheld_gpus);
        visit("gpu_outsiders", self.gpu_outsiders);
        visit("max_cpus_per_user", self.max_cpus_per_user);
        visit("max_time_usec", self.max_time);
        visit("default_time_usec", self.default_time);
        visit("default_memory_per_cpu_bytes", self.default_memory_per_cpu);
        visit("max_array_size", self.max_array_size);
        visit("kill_wait_usec", self.kill_wait);
        visit("partitions", self.partitions);
        visit("features", self.features);
        visit("next_job", self.next_job);
        visit("controllers", self.controllers);
        visit("holders", self.holders);
        visit("faults", self.faults);
        visit("version", self.version);
        visit("steps_ended", self.steps_ended);
        visit("partition_limits", self.partition_limits);
        visit("reservations", self.reservations);
        visit("licenses", self.licenses);
        visit("standings", self.standings);
    }
};

} // namespace corral
