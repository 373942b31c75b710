// What a record says about how a job ran, and what to ask for next time. Pure functions.
#pragma once

#include "job/record.h"

namespace corral::cli {

/// Flags like "-c 4 --mem 3G -t 50min"; empty if the record is too poor to tell.
std::string suggest_flags(const Record& record);

/// "CPU 12%, I/O 40%": each share of the time in which some task waited. Empty if none was
/// measured.
std::string describe_stalls(const Record& record);
/// How far the busiest rank is above the mean. Empty for a single task.
std::string describe_imbalance(const Record& record);

/// One bar a point, scaled from 0 to the highest; a blank where there was no reading.
std::string sparkline(const Samples::Series& series);

} // namespace corral::cli
