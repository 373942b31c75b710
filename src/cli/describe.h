// Jobs and steps in words, for status, report and run --summary.
#pragma once

#include "cli/node_client.h"

namespace corral::cli {

/// "-" stands for a figure that was not measured.
std::string show(const std::optional<Bytes>& size);
std::string show(const std::optional<Usec>& duration);

/// The user's name, which the daemon does not know while a job is running.
std::string owner_of(const View& view);
/// A name, or a number.
uid_t parse_user(const std::string& text);
/// "completed", or "failed: rank 2 exited with code 3".
std::string state_and_reason(const View& view);
/// CPU time used over CPU time allocated.
std::optional<double> cpu_efficiency(const Record& record);

/// Labelled lines for its time, CPU, memory, I/O and energy, as far as they were measured.
std::string describe_use(const Record& record);

} // namespace corral::cli
