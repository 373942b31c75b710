// The columns of sacct and sstat.
#pragma once

#include "cli/slurm/row.h"
#include "cli/slurm/sheet.h"

namespace corral::cli::slurm {

struct Accounted : Row {
    Accounted(Row row, Units chosen) : Row(std::move(row)), units(chosen) {}

    Units units;
    /// For a job: the worst of its steps' outcomes, but for the script's.
    Outcome derived = {};
    /// For a step: it was not cancelled by itself.
    bool ended_with_job = false;
};

/// By the option format, or else `usual`; "ALL" stands for every column.
Columns<Accounted> accounting_columns(const Arguments& given, std::string_view usual);
/// For --helpformat.
std::string accounting_column_names();
/// By the options units and noconvert.
Units chosen_units(const Arguments& given);

Usec time_waited(const Row& row);
/// "CANCELLED by 1000" for what a user cancelled; and nothing is COMPLETING here.
std::string accounted_state(const Row& row);
/// Of the largest process. For what still runs, it looks at its processes.
std::optional<Bytes> largest_rss(const Row& step);

} // namespace corral::cli::slurm
