// Jobs and steps in words, for status, report and run --summary.
#pragma once

#include "cli/node_client.h"

namespace corral::cli {

/// "-" stands for a figure that was not measured.
std::string show(const std::optional<Bytes>& size);
std::string show(const std::optional<Usec>& duration);
/// In whole seconds at the finest.
std::string show_roughly(const std::optional<Usec>& duration);
/// "2", or with shares "0.25".
std::string show_gpus(double count);

/// The user's name, also where the daemon has only a number.
std::string owner_of(const View& view);
/// Or the number, if it has none.
std::string user_name(uid_t uid);
/// A name, or a number.
uid_t parse_user(const std::string& text);
std::string group_name(gid_t gid);
gid_t parse_group(const std::string& text);
/// "completed", or "failed: rank 2 exited with code 3".
std::string state_and_reason(const View& view);
/// What its user typed.
std::string command_line_of(const Record& record);
/// "3 done, 1 failed, 2 running of 10; about 4min to go". Empty unless it is a sweep or an array.
std::string describe_tally(const View& view);
/// CPU time used over CPU time allocated.
std::optional<double> cpu_efficiency(const Record& record);

/// Labelled lines for its time, CPU, memory, I/O and energy, as far as they were measured.
std::string describe_use(const Record& record);

} // namespace corral::cli
