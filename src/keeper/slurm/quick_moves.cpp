#include "keeper/slurm/quick_moves.h"

#include "base/directory.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace corral {

std::unique_ptr<TimedChild> hasten_moves(EventLoop& loop, Reaper& reaper,
                                         const std::string& own_cgroup) {
    const auto move = [&own_cgroup, keeper = getpid()] {
        prctl(PR_SET_PDEATHSIG, SIGKILL); // So that the PID cannot have become another's.
        if (getppid() == keeper)
            Directory(own_cgroup).write("cgroup.procs", std::to_string(keeper));
    };
    auto child =
        std::make_unique<TimedChild>(loop, reaper, 5s, move, [](const TimedChild::Result&) {});
    sched_yield(); // The child would wait on this CPU until the keeper has nothing left to do.
    return child;
}

} // namespace corral
