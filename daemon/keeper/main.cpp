// corral-keeper JOB [--session] [--clean-up]: systemd starts one for each job.
#include "base/program.h"
#include "keeper/custody.h"
#include "keeper/job/job_keeper.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

int main(int argc, char** argv) {
    using namespace corral;
    return run_main(argc, argv, [](std::vector<std::string> arguments) {
        const Paths paths(std::erase(arguments, "--session") ? Mode::Session : Mode::System);
        const bool clean_up = std::erase(arguments, "--clean-up") > 0;
        if (arguments.size() != 1)
            fail_invalid("only corrald starts this program");
        const Id job = Id::parse(arguments[0]);

        std::signal(SIGPIPE, SIG_IGN);
        for (const int signal : {SIGQUIT, SIGXCPU, SIGXFSZ})
            report_crash_on(signal);
        for (const int resource : {RLIMIT_NOFILE, RLIMIT_CORE})
            raise_soft_limit(resource);
        if (clean_up) {
            clean_up_after_keeper(paths, job);
            return 0;
        }
        Fd listener = Fd::duplicate(STDIN_FILENO);
        dup2(open_null().get(), STDIN_FILENO);
        JobKeeper(paths, std::move(listener)).run();
        return 0;
    });
}
