// The formula that gives a job or step its share of the node's energy.
#pragma once

#include "energy/account.h"

#include <array>

namespace corral::energy {

struct GpuRate {
    std::string pci_address;
    double watts = 0;
    double coverage = 1;
    /// The weights of those who hold it at once, on average; at least 1.
    double jobs = 1;
    double steps = 1;

    static void fields(auto& self, auto&& visit) {
        visit("pci_address", self.pci_address);
        visit("watts", self.watts);
        visit("coverage", self.coverage);
        visit("jobs", self.jobs);
        visit("steps", self.steps);
    }
};

/// What the node drew in a span of monotonic time.
struct Tariff {
    Usec from{};
    Usec until{};
    std::string source; ///< Empty if no meter gave the node's total.
    double node_watts = 0;
    double coverage = 1; ///< The part of the span that had a valid reading.
    /// The busy CPUs that together pay for everything but the GPUs.
    double cpus = 1;
    std::vector<GpuRate> gpus;
    /// How many jobs hold the whole node at once, on average; at least 1.
    double whole_jobs = 1;
    /// What other jobs are charged beside those, as when Slurm has suspended one for another.
    double others_watts = 0;
    /// What an account pays that holds all CPUs, without the GPUs.
    double held_watts = 0;

    /// All but the GPUs.
    double host_watts() const;

    static void fields(auto& self, auto&& visit) {
        visit("from_usec", self.from);
        visit("until_usec", self.until);
        visit("source", self.source);
        visit("node_watts", self.node_watts);
        visit("coverage", self.coverage);
        visit("cpus", self.cpus);
        visit("gpus", self.gpus);
        visit("whole_jobs", self.whole_jobs);
        visit("others_watts", self.others_watts);
        visit("held_watts", self.held_watts);
    }
};

/// What an account has been charged so far. It is stored as it lies in memory, so a new field
/// goes at the end, and zero must mean "not measured".
struct Balance {
    using Text = std::array<char, 64>;

    static Balance of(const Opening& opening);
    static std::string_view text(const Text& stored);

    Text key{};
    Text sources{};
    Usec time{};
    Usec cpu{};
    double watts = 0;
    double joules = 0;
    double node_joules = 0;
    double gpu_joules = 0;
    Usec covered{};
    Usec gap{};
    Usec gpu_covered{};
    std::array<int64_t, 4> unused{};
    int64_t whole_node = 0; ///< 1 once it is being charged as the holder of the whole node.
    int64_t held = 0;       ///< 1 once it is being charged for the CPUs that it holds.
};

/// Brings the balance up to `now`, when its cgroup has used `cpu`. Time that the tariff does not
/// cover becomes a gap.
void charge(Balance& balance, const Opening& opening, const Tariff& tariff, Usec now, Usec cpu);

Figures figures_of(const Balance& balance);

} // namespace corral::energy
