// What a job of Slurm's has learned from its steps, in a size that grows with neither its steps nor
// its nodes. So it can travel to Slurm's database, and answer there for the whole job.
#pragma once

#include "base/bytes.h"
#include "base/duration.h"

#include <array>
#include <optional>

namespace corral {

struct Record;

/// The later, the more it says about why a job failed.
enum class FailureKind { Killed, Failed, OutOfMemory, Lost, StepdDied };

constexpr auto names_of(FailureKind) {
    return std::to_array<std::string_view>(
        {"killed", "failed", "out-of-memory", "lost", "stepd-died"});
}

enum class StallKind { Cpu, Memory, Io };

constexpr auto names_of(StallKind) {
    return std::to_array<std::string_view>({"cpu", "memory", "io"});
}

struct SlurmFindings {
    /// The failure that says most: by its kind, then of the latest step, and there the first.
    struct Failure {
        std::optional<FailureKind> kind;
        std::string step;
        std::string node;
        std::optional<int> rank;
        std::optional<int> exit_code;
        std::optional<int> signal;
        Usec time{};
    };
    /// The srun step that ran longest, where it did.
    struct Slowest {
        std::optional<int> step;
        std::string node;
        std::optional<int> rank;
        Usec elapsed{};
        /// Of the same step, on the quickest of its other nodes.
        std::optional<Usec> quickest;
    };
    /// The longest that one node waited for one thing.
    struct Stall {
        std::optional<StallKind> kind;
        std::string node;
        Usec time{};
    };

    Failure failure;
    Slowest slowest;
    Stall worst_stall;
    /// What it needed at once, with the steps that overlapped: all nodes' CPUs, and the fullest
    /// node's memory.
    std::optional<int64_t> millicpus_needed;
    std::optional<Bytes> memory_needed;
    /// Over the nodes on which both are known.
    std::optional<Bytes> memory_held;
    std::optional<Bytes> memory_used;
    std::optional<int> tasks; ///< Those that it asked for.

    /// Of one node's record of a job or a step.
    static SlurmFindings of(const Record& record);
    void add_step(const Record& step);
    void add_node(const SlurmFindings& other);

    static void fields(auto& self, auto&& visit) {
        visit("failure", self.failure.kind);
        visit("failed_step", self.failure.step);
        visit("failed_node", self.failure.node);
        visit("failed_rank", self.failure.rank);
        visit("failed_exit_code", self.failure.exit_code);
        visit("failed_signal", self.failure.signal);
        visit("failed_usec", self.failure.time);
        visit("slowest_step", self.slowest.step);
        visit("slowest_node", self.slowest.node);
        visit("slowest_rank", self.slowest.rank);
        visit("slowest_usec", self.slowest.elapsed);
        visit("quickest_usec", self.slowest.quickest);
        visit("worst_stall", self.worst_stall.kind);
        visit("worst_stall_node", self.worst_stall.node);
        visit("worst_stall_usec", self.worst_stall.time);
        visit("needed_millicpus", self.millicpus_needed);
        visit("needed_memory_bytes", self.memory_needed);
        visit("all_memory_held_bytes", self.memory_held);
        visit("all_memory_used_bytes", self.memory_used);
        visit("tasks", self.tasks);
    }
};

} // namespace corral
