// corral-bcast: the sender, the relay on each host, and the receiver in each transfer's unit.
#include "base/program.h"
#include "cli/broadcast/command.h"
#include "cli/broadcast/receiver_start.h"
#include "helper/broadcast/receiver_unit.h"

#include <malloc.h>
#include <unistd.h>

#include <csignal>

namespace corral::broadcast {
namespace {

/// Blocks are made on one thread and freed on another, a thousand times a second. By default each
/// would be mapped and faulted in anew, and each thread would hoard some.
void reuse_blocks() {
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

int run_relay(cli::Invocation& invocation) {
    signal(SIGPIPE, SIG_IGN);
    relay(STDIN_FILENO, STDOUT_FILENO,
          [&](const Opening& opening) { return start_receiver(invocation, opening); });
    return 0;
}

int dispatch(std::vector<std::string> arguments) {
    reuse_blocks();
    // Either would be inherited: one hides a child's status, the other turns a limit into a crash.
    signal(SIGCHLD, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    const std::string role = arguments.size() == 1 ? arguments[0] : "";
    if (role == "--as-receiver")
        return run_receiver();
    if (role == "--as-sweeper")
        return run_sweeper();
    cli::Invocation invocation(std::move(arguments));
    try {
        return role == "--as-relay" ? run_relay(invocation) : run_command(invocation);
    } catch (const cli::HelpShown&) {
        return 0;
    }
}

} // namespace
} // namespace corral::broadcast

int main(int argc, char** argv) {
    return corral::run_main(argc, argv, corral::broadcast::dispatch);
}
