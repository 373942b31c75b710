// Finds a job by Slurm's id, on one node or many, and merges what each node recorded.
#pragma once

#include "cli/history/search.h"

namespace corral::cli {

/// "123" or "123.0", with "slurm:" before it or not.
struct SlurmId {
    static SlurmId parse(std::string_view text);

    std::string job;
    std::optional<std::string> step;
};

/// The job and then its steps, or only the step that is asked for; nothing if there is none.
/// Each has Slurm's id as `id`, and the records that it was made of as `parts`.
std::vector<View> merge_slurm_steps(const SlurmId& id, const std::vector<View>& steps);

/// Where a command looks for Slurm's jobs: on the hosts of -w, or on the one node.
class SlurmJobs {
public:
    SlurmJobs(Invocation& invocation, Flags& flags);

    bool has_hosts() const { return !hosts_.empty(); }
    /// As merge_slurm_steps(). Nothing if the word means an id of corral's own.
    std::optional<std::vector<View>> find(const std::string& word);
    /// 125 if some host did not answer; each has been named by then.
    int exit_status() const;

private:
    std::vector<View> steps_everywhere(const SlurmId& id);

    Invocation& invocation_;
    std::vector<std::string> hosts_;
    bool incomplete_ = false;
};

} // namespace corral::cli
