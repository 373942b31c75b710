// Signals by name.
#pragma once

#include <string>
#include <string_view>

namespace corral {

/// "USR1", "SIGusr1" or "10".
int parse_signal(std::string_view text);
/// "SIGUSR1", or "signal 40".
std::string signal_name(int signal);
/// "exited with code 3" or "was killed by SIGBUS", from a status that wait() gave.
std::string describe_wait_status(int status);

} // namespace corral
