// Adds jobs up by user, name or day, for corral acct --group-by.
#pragma once

#include "cli/history/row_writer.h"
#include "job/record.h"

#include <map>

namespace corral::cli {

enum class Grouping { User, Name, Day };

constexpr auto names_of(Grouping) {
    return std::to_array<std::string_view>({"user", "name", "day"});
}

/// A job that reaches beyond the span, or over midnight, counts with the part of it that is inside.
class Totals {
public:
    struct Sum {
        int64_t jobs = 0;
        double allocated_cpu_hours = 0;
        std::optional<double> used_cpu_hours;
        double gpu_hours = 0;
        std::optional<double> kilowatt_hours;
    };

    Totals(Grouping grouping, std::optional<Usec> since, std::optional<Usec> until)
        : grouping_(grouping), since_(since), until_(until) {}

    void add(const Record& job);
    std::map<std::string, Sum> sums() const;
    void print(RowStyle style, bool show_headings) const;

private:
    struct Use {
        std::string key; ///< Its user or name.
        Usec start;
        Usec end; ///< A suspended job keeps what it holds, so that time is in the span.
        int cpus;
        size_t gpus;
        std::optional<double> cpu_hours;
        std::optional<double> kilowatt_hours;
    };

    void spread(const Use& job, std::map<std::string, Sum>& sums) const;

    Grouping grouping_;
    std::optional<Usec> since_;
    std::optional<Usec> until_;
    std::map<std::string, Sum> sums_;
    /// Each step of Slurm's is a job of corral's, and they share their job's CPUs.
    std::map<std::pair<uid_t, std::string>, Use> slurms_jobs_;
};

} // namespace corral::cli
