// What a job of Slurm's has used on some or all of its nodes, and the line of text that holds it.
#pragma once

#include "job/record.h"

namespace corral {

/// Use adds up, and a peak is that of the fullest node.
struct SlurmSummary {
    int nodes = 0; ///< Those whose records are in it.
    int gpus = 0;
    Usage usage;
    std::optional<Bytes> memory_anon_peak;
    std::optional<Bytes> max_task_rss;
    energy::Figures energy;

    static SlurmSummary of(const Record& one_node);
    void add(const SlurmSummary& other);
    /// Gives the record these figures in place of its own.
    void apply(Record& record) const;

    /// Like "corral1 nodes=2 cpu_user_usec=4100000". It has no capitals and no quotes, which
    /// sacctmgr would change.
    std::string line() const;
    /// Nothing if the text is not a summary.
    static std::optional<SlurmSummary> from_line(std::string_view text);

    static void fields(auto& self, auto&& visit) {
        visit("nodes", self.nodes);
        visit("gpus", self.gpus);
        Usage::fields(self.usage, visit);
        visit("memory_anon_peak_bytes", self.memory_anon_peak);
        visit("max_task_rss_bytes", self.max_task_rss);
        energy::Figures::fields(self.energy, visit);
    }
};

} // namespace corral
