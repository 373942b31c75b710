// What the energy service tells anyone who asks. Readings are in whole watts and joules.
#pragma once

#include "base/duration.h"

#include <sys/types.h>

#include <array>
#include <optional>
#include <vector>

namespace corral::energy {

enum class Health { Starting, Ok, Failing };
constexpr auto names_of(Health) {
    return std::to_array<std::string_view>({"starting", "ok", "failing"});
}

/// What a meter measures, which decides what it may be added to.
enum class Scope {
    Node,       ///< Everything, GPUs included.
    Processors, ///< CPUs and memory; GPUs come on top.
    Gpu,
    Detail, ///< Overlaps others, so it is shown but never added.
};
constexpr auto names_of(Scope) {
    return std::to_array<std::string_view>({"node", "processors", "gpu", "detail"});
}

struct MeterReport {
    std::string name;
    std::string source;
    Scope scope = Scope::Detail;
    bool in_total = false;
    Health health = Health::Starting;
    std::optional<double> watts;
    std::optional<double> joules;
    Usec gap{};
    int64_t errors = 0;
    std::optional<std::string> last_error;
    std::optional<std::string> pci_address;
    std::optional<double> gpu_busy_percent;
    std::optional<int64_t> gpu_memory_bytes;

    static void fields(auto& self, auto&& visit) {
        visit("name", self.name);
        visit("source", self.source);
        visit("scope", self.scope);
        visit("in_total", self.in_total);
        visit("health", self.health);
        visit("power_watts", self.watts);
        visit("energy_joules", self.joules);
        visit("gap_usec", self.gap);
        visit("errors", self.errors);
        visit("last_error", self.last_error);
        visit("pci_address", self.pci_address);
        visit("gpu_busy_percent", self.gpu_busy_percent);
        visit("gpu_memory_bytes", self.gpu_memory_bytes);
    }
};

/// A kind of meter that was looked for and not found.
struct Absence {
    std::string kind;
    std::string reason;

    static void fields(auto& self, auto&& visit) {
        visit("kind", self.kind);
        visit("reason", self.reason);
    }
};

/// A running job or step.
struct AccountReport {
    std::string id;
    uid_t uid = 0;
    std::optional<double> watts;
    std::optional<double> joules;
    std::optional<std::string> slurm_job_id = {};
    std::optional<std::string> label = {};

    static void fields(auto& self, auto&& visit) {
        visit("id", self.id);
        visit("slurm_job_id", self.slurm_job_id);
        visit("label", self.label);
        visit("uid", self.uid);
        visit("power_watts", self.watts);
        visit("energy_joules", self.joules);
    }
};

struct Report {
    Usec time{}; ///< Monotonic.
    Usec interval{};
    std::optional<std::string> source;
    std::optional<double> watts;
    /// Since the service first ran in this boot. The first is the sum of the other two.
    std::optional<double> joules;
    std::optional<double> job_joules;
    std::optional<double> idle_joules;
    Usec gap{};
    std::vector<MeterReport> meters;
    std::vector<Absence> absent;
    std::vector<AccountReport> accounts;

    static void fields(auto& self, auto&& visit) {
        visit("monotonic_usec", self.time);
        visit("interval_usec", self.interval);
        visit("source", self.source);
        visit("power_watts", self.watts);
        visit("energy_joules", self.joules);
        visit("job_joules", self.job_joules);
        visit("idle_joules", self.idle_joules);
        visit("gap_usec", self.gap);
        visit("meters", self.meters);
        visit("absent", self.absent);
        visit("accounts", self.accounts);
    }
};

} // namespace corral::energy
