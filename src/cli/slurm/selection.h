// Which jobs and steps a command means, by Slurm's ids and filters.
#pragma once

#include "cli/options.h"
#include "cli/slurm/row.h"

#include <set>

namespace corral::cli::slurm {

/// How long Slurm's controller, and so squeue and scontrol, remember a job that has ended.
inline constexpr Usec ended_jobs_stay = 5min;

/// "7", "7_2", "7_[4-5]", "7.0", "7_2.batch".
struct JobSpec {
    /// Each command has its own `complaint` about what is none.
    static JobSpec parse(std::string_view text, std::string_view complaint = "Invalid job id");
    /// Whether the row is of that job or array.
    bool is_about(const Row& row) const;
    /// Of such a row, what this names. A job stands for its steps, and a step for its job.
    std::optional<Row> part_of(Row row) const;
    /// corral's ids for the job, or for each of those elements.
    std::vector<Id> ids() const;

    std::string text;
    Id job;
    std::optional<IndexSet> tasks;
    std::optional<std::string> step;
};

/// From words that may each hold several, with commas between.
std::vector<JobSpec> parse_specs(const std::vector<std::string>& words,
                                 std::string_view complaint = "Invalid job id");
/// The values of all options of that name, uncut.
std::vector<std::string> values_of(const Arguments& given, std::string_view name);

/// The filters of squeue, sacct and scancel. All that are given must hold.
class Selection {
public:
    Selection() = default;
    /// By the options account, me, name, nodelist, partition, qos, reservation, state and user.
    explicit Selection(const Arguments& given);

    /// Of a job, by all but the ids.
    bool admits(const Row& job) const;
    /// Nothing if the ids leave nothing of it.
    std::optional<Row> named_part(const Row& row) const;
    /// False if the ids name only steps of it.
    bool names_whole_job(const Row& job) const;
    bool has_filters() const;

    std::vector<JobSpec> specs;
    std::set<uid_t> users;
    /// Empty for all.
    std::set<std::string> states;
    /// Those of the user option that are nobody's name.
    std::vector<std::string> unknown_users;

private:
    std::vector<std::pair<std::vector<std::string>, std::string (*)(const Row&)>> texts_;
    bool by_state_ = false;
};

/// What runs or waits, and with `ended` also what has ended lately. Each job comes before its
/// steps, which follow it in being selected.
std::vector<Row> current_rows(NodeClient& node, const Selection& selection, bool ended);

} // namespace corral::cli::slurm
