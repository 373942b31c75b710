// What a record says about how a job ran. Pure functions.
#pragma once

#include "job/record.h"

namespace corral::cli {

/// "CPU 12%, I/O 40%": each share of the time in which some task waited. Empty if none was
/// measured.
std::string describe_stalls(const Record& record);
/// How far the busiest rank is above the mean. Empty for a single task.
std::string describe_imbalance(const Record& record);

/// One bar a point, scaled from 0 to the highest; a blank where there was no reading.
std::string sparkline(const Samples::Series& series);

} // namespace corral::cli
