// What every corral program does around its main().
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace corral {

/// The exit status for "corral failed or refused".
inline constexpr int exit_corral_failed = 125;

/// Runs the body with the arguments after the program's name, and with stdin, stdout and stderr
/// open. An exception becomes a line on stderr and status 125. A crash leaves a journal entry and
/// a core dump, and closes every descriptor first, so that peers need not wait for the dump.
int run_main(int argc, char** argv, const std::function<int(std::vector<std::string>)>& body);

/// Treats one more signal as a crash.
void report_crash_on(int signal);

/// Those that a process must outlast if it shares a unit with a user's tasks: "systemctl kill"
/// signals them all.
std::vector<int> users_signals();
void ignore_users_signals();
/// `how` is SIG_BLOCK or SIG_UNBLOCK.
void mask_signals(int how, const std::vector<int>& signals);

/// What ps and systemd-cgls show in place of the arguments, as far as it fits there.
void set_process_title(std::string_view title);

/// Raises an RLIMIT_* to its hard limit.
void raise_soft_limit(int resource);

/// Prints "PROGRAM: message" on stderr, made printable.
void complain(std::string_view message);

} // namespace corral
