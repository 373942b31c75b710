// What admission has given to a job or a step.
#pragma once

#include "base/duration.h"
#include "job/amounts.h"
#include "topology/binding.h"
#include "topology/gpu.h"

#include <array>

namespace corral {

/// A job makes way for those of a higher one.
enum class Precedence { Scavenger, Ordinary, Urgent };

constexpr auto names_of(Precedence) {
    return std::to_array<std::string_view>({"scavenger", "ordinary", "urgent"});
}

/// A job's memory limit from that time on.
struct MemoryStep {
    Usec time{};
    Bytes limit;

    static void fields(auto& self, auto&& visit) {
        visit("time_usec", self.time);
        visit("limit_bytes", self.limit);
    }
};

struct Grant {
    CpuSet cpus;          ///< Where it may run.
    CpuSet held;          ///< What nobody else is given meanwhile. Empty if it only shares.
    int charged_cpus = 0; ///< What counts against its user's cap, and in CPU-hours.
    std::vector<Gpu> gpus;
    /// With it, `gpus` names a card once for each share of that size.
    std::optional<Bytes> gpu_memory;
    std::optional<Bytes> memory;
    /// For a job whose limit grows: each that it has had.
    std::vector<MemoryStep> memory_steps;
    /// Kept from other jobs like `memory`, on a node that cannot enforce a limit.
    std::optional<Bytes> memory_reserved;
    std::optional<Bytes> swap;
    std::optional<int> pids;
    /// Of the kinds that are only counted, memory apart.
    Amounts counted;

    // For a job: what it counts against.
    Precedence precedence = Precedence::Ordinary;
    std::string partition;
    int64_t reservation = 0;

    /// For a job: a device of each GPU that it is shut out of.
    std::vector<std::string> denied_devices;
    /// For a step: whether its GPUs are withheld from the job's other steps.
    bool holds_gpus = false;
    /// For a step: one a rank.
    std::vector<TaskBinding> bindings;
    /// For a sweep: one for each command that may run at once.
    std::vector<TaskBinding> slots;

    bool memory_grows() const { return !memory_steps.empty(); }
    /// See kind::gpu_parts.
    int64_t gpu_parts() const;

    static void fields(auto& self, auto&& visit) {
        visit("cpus", self.cpus);
        visit("held", self.held);
        visit("charged_cpus", self.charged_cpus);
        visit("gpus", self.gpus);
        visit("memory", self.memory);
        visit("memory_reserved", self.memory_reserved);
        visit("swap", self.swap);
        visit("pids", self.pids);
        visit("denied_devices", self.denied_devices);
        visit("holds_gpus", self.holds_gpus);
        visit("bindings", self.bindings);
        visit("slots", self.slots);
        visit("counted", self.counted);
        visit("precedence", self.precedence);
        visit("partition", self.partition);
        visit("reservation", self.reservation);
        visit("gpu_memory", self.gpu_memory);
        visit("memory_steps", self.memory_steps);
    }
};

} // namespace corral
