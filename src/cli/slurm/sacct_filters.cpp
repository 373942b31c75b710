#include "cli/slurm/sacct_filters.h"

#include "base/text.h"
#include "cli/describe.h"
#include "cli/slurm/leniency.h"

#include <algorithm>
#include <climits>

namespace corral::cli::slurm {
namespace {

/// "4", or "4-8".
void require_within(const std::string& range, SlurmSelection& selection, int (*count)(const Row&)) {
    const auto [first, last] = cut(range, '-');
    const int least = parse_count(first, 0, INT_MAX);
    const int most = last.empty() ? least : parse_count(last, least, INT_MAX);
    selection.require([=](const Row& job) { return count(job) >= least && count(job) <= most; });
}

} // namespace

void add_sacct_filters(const Arguments& given, SlurmSelection& selection) {
    if (const auto range = given.last("ncpus"))
        require_within(*range, selection, [](const Row& job) { return job.cpus(); });
    if (const auto range = given.last("nnodes"))
        require_within(*range, selection, [](const Row&) { return 1; });
    if (given.has("gid")) {
        std::set<gid_t> groups;
        for (const std::string& name : given.list("gid"))
            groups.insert(parse_group(name));
        selection.require(
            [=](const Row& job) { return groups.contains(owner(job.record->uid).gid); });
    }
    if (given.has("reason"))
        selection.require([reasons = given.list("reason")](const Row& job) {
            const std::string own = lowercase(job.is_pending() ? job.reason() : "None");
            return std::ranges::count(reasons, own, lowercase) > 0;
        });
    // The least alone asks for just that limit.
    if (given.has("timelimit-min") || given.has("timelimit-max")) {
        const std::string lowest = given.last("timelimit-min").value_or("0");
        const Usec least = parse_minutes(lowest);
        const Usec most = parse_minutes(given.last("timelimit-max").value_or(lowest));
        selection.require([=](const Row& job) {
            return job.record->time_limit >= least && job.record->time_limit <= most;
        });
    }
}

} // namespace corral::cli::slurm
