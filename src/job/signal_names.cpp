#include "job/signal_names.h"

#include "base/error.h"
#include "base/text.h"

#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace corral {

int parse_signal(std::string_view text) {
    const std::string name = uppercase(trim(text));
    for (int signal = 1; signal <= SIGRTMAX; ++signal)
        if (to_integer<int>(name) == signal || signal_name(signal) == name ||
            signal_name(signal) == "SIG" + name)
            return signal;
    fail_invalid("\"{}\" is not a signal (name one like TERM or USR1, or give its number)", text);
}

std::string signal_name(int signal) {
    const char* name = sigabbrev_np(signal);
    return name ? format("SIG{}", name) : format("signal {}", signal);
}

std::string describe_wait_status(int status) {
    return WIFSIGNALED(status) ? "was killed by " + signal_name(WTERMSIG(status))
                               : format("exited with code {}", WEXITSTATUS(status));
}

} // namespace corral
