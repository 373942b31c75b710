// Reads jobs from sacct: a row for each run. Every call blocks.
#pragma once

#include "accounting/slurm_summary.h"

#include <functional>

namespace corral {

struct SlurmsRow {
    /// With `node` as a hostlist, and with the figures of its summary, if it has one.
    Record record;
    bool ended = false;
    /// How many nodes the summary covers; 0 if there is none.
    int nodes_counted = 0;
    std::string cluster;
    /// Whether that comment holds nothing of anyone else's.
    bool admin_comment_is_free = false;
    bool system_comment_is_free = false;
};

/// `selection` is flags of sacct's. It calls back only once sacct has succeeded, and with as much
/// as the caller may see. Throws as slurm_output_file() does.
void read_sacct(const std::vector<std::string>& selection, std::optional<Bytes> most_memory,
                const std::function<void(SlurmsRow&&)>& each);

/// As the commands of slurm_output() take it.
std::string time_for_slurm(Usec moment);

} // namespace corral
