// Adds jobs up, for corral acct --group-by and --unused.
#pragma once

#include "cli/history/row_writer.h"
#include "job/record.h"

#include <map>

namespace corral::cli {

enum class Grouping { User, Name, Day, Job, Account, Partition, Month, State };

constexpr auto names_of(Grouping) {
    return std::to_array<std::string_view>(
        {"user", "name", "day", "job", "account", "partition", "month", "state"});
}

enum class Resource { Cpus, Memory, Gpus };

constexpr auto names_of(Resource) {
    return std::to_array<std::string_view>({"cpus", "memory", "gpus"});
}

/// A job that reaches beyond the span, or over the end of a day or month that is a group, counts
/// with the part of it that is inside.
class Totals {
public:
    /// In hours of a CPU, a GiB or a GPU. A job counts only if all of its use was measured.
    struct Waste {
        double held = 0;
        double unused = 0;
    };
    using Wastes = std::array<Waste, 3>; ///< By Resource.

    /// How much of a job its figures cover.
    enum class Coverage { Whole, Partial, None };

    struct Sum {
        int64_t jobs = 0;
        double allocated_cpu_hours = 0;
        std::optional<double> used_cpu_hours;
        double gpu_hours = 0;
        std::optional<double> kilowatt_hours;
        Wastes wastes = {};
        int64_t partial_jobs = 0;
        int64_t jobs_without_summary = 0;
        /// A job and its wait count once, where it started.
        int64_t started_jobs = 0;
        double wait_hours = 0;
        double longest_wait_hours = 0;
    };
    /// A value for each grouping.
    using Key = std::vector<std::string>;

    Totals(std::vector<Grouping> groupings, std::optional<Usec> since, std::optional<Usec> until)
        : groupings_(std::move(groupings)), since_(since), until_(until) {}

    void add(const Record& job, Coverage coverage = Coverage::Whole);
    size_t size() const { return sums_.size(); }
    std::map<Key, Sum> sums() const;
    /// `in_full` adds the columns of what was held and not used, which JSON always has, and of what
    /// is missing. Only JSON has the waits.
    void print(RowStyle style, bool show_headings, bool in_full) const;
    /// Those who left most of it unused come first.
    void print_unused(Resource resource, RowStyle style, bool show_headings) const;

private:
    struct Use {
        Key key; ///< Without the day and the month.
        Usec start;
        Usec end; ///< A suspended job keeps what it holds, so that time is in the span.
        int cpus;
        double gpus;
        std::optional<double> cpu_hours;
        std::optional<double> kilowatt_hours;
        Wastes wastes;
        Coverage coverage;
        Usec given_back;
        std::optional<Usec> wait; ///< Nothing if it never started.
    };

    void spread(Use job, std::map<Key, Sum>& sums) const;
    std::vector<std::string> headings_and(std::initializer_list<std::string> more) const;
    Value json_of(const Key& key) const;

    std::vector<Grouping> groupings_;
    std::optional<Usec> since_;
    std::optional<Usec> until_;
    std::map<Key, Sum> sums_;
    /// Of records in which each step of Slurm's is a job of corral's. They share their job's CPUs.
    std::map<std::pair<uid_t, std::string>, Use> slurms_jobs_;
};

} // namespace corral::cli
