// corral-keeper NAME [--session] [--clean-up]: systemd starts one for each job, but for an array
// only as many as run at once.
#include "base/program.h"
#include "keeper/custody.h"
#include "keeper/job/job_keeper.h"
#include "keeper/process/timed_child.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

int main(int argc, char** argv) {
    using namespace corral;
    // A keeper blocks signals and ignores none, since a task would have to undo that one by one.
    reset_signals();
    return run_main(argc, argv, [](std::vector<std::string> arguments) {
        const Paths paths(std::erase(arguments, "--session") ? Mode::Session : Mode::System);
        const bool clean_up = std::erase(arguments, "--clean-up") > 0;
        if (arguments.size() != 1)
            fail_invalid("only corrald starts this program");
        const std::string& name = arguments[0];

        mask_signals(SIG_BLOCK, {SIGPIPE});
        for (const int signal : {SIGQUIT, SIGXCPU, SIGXFSZ})
            report_crash_on(signal);
        for (const int resource : {RLIMIT_NOFILE, RLIMIT_CORE})
            raise_soft_limit(resource);
        if (clean_up) {
            clean_up_after_keeper(paths, name);
            return 0;
        }
        const Fd listener = Fd::duplicate(STDIN_FILENO);
        dup2(open_null().get(), STDIN_FILENO);
        while (JobKeeper(paths, name, Fd::duplicate(listener.get())).run()) {
        }
        return 0;
    });
}
