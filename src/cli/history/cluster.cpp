#include "cli/history/cluster.h"

#include "accounting/slurm_database.h"
#include "base/program.h"
#include "base/text.h"

#include <algorithm>

namespace corral::cli {

Totals::Coverage coverage_of(const SlurmsRow& run) {
    const Record& record = run.record;
    if (record.start && run.nodes_counted == 0)
        return Totals::Coverage::None;
    return run.nodes_counted < record.slurm.node_count || record.unmeasured
               ? Totals::Coverage::Partial
               : Totals::Coverage::Whole;
}

void search_cluster(const HistoryQuery& query, const std::function<void(const SlurmsRow&)>& each) {
    // With neither, sacct gives root everyone's jobs, and others their own.
    std::vector<std::string> filters;
    if (!query.users.empty())
        filters.push_back("--user=" + join(query.users, ","));
    else if (query.all_users)
        filters.emplace_back("--allusers");
    const auto allows = [](const auto& wanted, const auto& value) {
        return wanted.empty() || std::ranges::count(wanted, value) > 0;
    };
    int64_t all = 0;
    std::array<int64_t, 3> covered{};
    read_slurms_span(query.since.value(), query.until.value_or(Usec::max()), filters,
                     [&](const SlurmsRow& run) {
                         const Record& record = run.record;
                         // -s NF asks for what corral calls lost.
                         const bool is_lost = record.slurm.state == "NODE_FAIL";
                         if (!allows(query.names, record.name) ||
                             !(allows(query.states, record.state) ||
                               (is_lost && allows(query.states, State::Lost))))
                             return;
                         ++all;
                         ++covered.at(static_cast<size_t>(coverage_of(run)));
                         each(run);
                     });
    const auto [whole, partial, none] = covered;
    if (whole < all)
        complain(format("of {}, {} had no summary and {} a partial one; what they held is counted, "
                        "but not all that they used",
                        count_of(static_cast<size_t>(all), "job"), none, partial));
}

} // namespace corral::cli
