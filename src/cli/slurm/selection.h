// Which jobs and steps a command means, by Slurm's ids and filters.
#pragma once

#include "cli/jobs/selection.h"
#include "cli/options.h"
#include "cli/slurm/row.h"

#include <map>

namespace corral::cli::slurm {

/// How long Slurm's controller, and so squeue and scontrol, remember a job that has ended.
inline constexpr Usec ended_jobs_stay = 5min;

/// "7", "7_2", "7_[4-5]", "7.0", "7_2.batch".
struct JobSpec {
    /// Each command has its own `complaint` about what is none.
    static JobSpec parse(std::string_view text, std::string_view complaint = "Invalid job id");
    /// Of a row of that job or array, what this names. A job stands for its steps, and a step for
    /// its job.
    std::optional<Row> part_of(Row row) const;
    Target target() const { return {job, tasks}; }
    /// corral's id for the job, or for the first of those elements.
    Id first_id() const;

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

/// Adds Slurm's ids, and the filters that only squeue, sacct and scancel have.
class SlurmSelection : public Selection {
public:
    explicit SlurmSelection(const std::vector<JobSpec>& specs) { set_specs(specs); }
    /// By the options account, constraints, licenses, me, name, nodelist, partition, qos,
    /// reservation, state, user and wckey.
    explicit SlurmSelection(const Arguments& given);

    using Condition = std::function<bool(const Row& job)>;
    void require(Condition condition) { conditions_.push_back(std::move(condition)); }
    void set_specs(const std::vector<JobSpec>& specs);
    /// By the job that each names.
    const std::multimap<Id, JobSpec>& specs() const { return specs_; }
    /// Those that name the row's job or array.
    std::vector<const JobSpec*> specs_about(const Row& row) const;

    /// Of a job, by all but the ids.
    bool admits(const Row& job) const;
    /// Nothing if the ids leave nothing of it.
    std::optional<Row> named_part(Row row) const;
    /// False if the ids name only steps of it.
    bool names_whole_job(const Row& job) const;
    bool has_filters() const;

    /// Empty for all.
    std::set<std::string> states;
    /// Those of the user option that are nobody's name.
    std::vector<std::string> unknown_users;

private:
    std::multimap<Id, JobSpec> specs_;
    std::vector<Condition> conditions_;
    bool by_state_ = false;
};

/// What runs or waits, and with `ended` also what has ended lately. Each job comes before its
/// steps, which follow it in being selected.
void each_current_row(NodeClient& node, const SlurmSelection& selection, bool ended,
                      const std::function<void(Row&&)>& each);
/// The same, in the order of the jobs' ids.
std::vector<Row> current_rows(NodeClient& node, const SlurmSelection& selection, bool ended);

} // namespace corral::cli::slurm
