// Adds jobs up by user, name or day, for corral acct --group-by and --unused.
#pragma once

#include "cli/history/row_writer.h"
#include "job/record.h"

#include <map>

namespace corral::cli {

enum class Grouping { User, Name, Day, Job };

constexpr auto names_of(Grouping) {
    return std::to_array<std::string_view>({"user", "name", "day", "job"});
}

enum class Resource { Cpus, Memory, Gpus };

constexpr auto names_of(Resource) {
    return std::to_array<std::string_view>({"cpus", "memory", "gpus"});
}

/// A job that reaches beyond the span, or over midnight, counts with the part of it that is inside.
class Totals {
public:
    /// In hours of a CPU, a GiB or a GPU. A job counts only if its use was measured.
    struct Waste {
        double held = 0;
        double unused = 0;
    };
    using Wastes = std::array<Waste, 3>; ///< By Resource.

    struct Sum {
        int64_t jobs = 0;
        double allocated_cpu_hours = 0;
        std::optional<double> used_cpu_hours;
        double gpu_hours = 0;
        std::optional<double> kilowatt_hours;
        Wastes wastes = {};
    };

    Totals(Grouping grouping, std::optional<Usec> since, std::optional<Usec> until)
        : grouping_(grouping), since_(since), until_(until) {}

    void add(const Record& job);
    std::map<std::string, Sum> sums() const;
    void print(RowStyle style, bool show_headings) const;
    /// Those who left most of it unused come first.
    void print_unused(Resource resource, RowStyle style, bool show_headings) const;

private:
    struct Use {
        std::string key; ///< Its user, name or id.
        Usec start;
        Usec end; ///< A suspended job keeps what it holds, so that time is in the span.
        int cpus;
        size_t gpus;
        std::optional<double> cpu_hours;
        std::optional<double> kilowatt_hours;
        Wastes wastes;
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
