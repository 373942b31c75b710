// slurmstepd's link to the keeper of its step. It gives up rather than hold Slurm back.
#pragma once

#include "base/channel.h"
#include "protocol/slurm.h"

namespace corral::slurm {

/// Every call throws if corral has gone, or has used up its patience.
class StepLink {
public:
    StepLink(const std::vector<std::string>& command, const Registration& step, Usec patience);

    void task_forked(int rank, pid_t pid);
    void task_exited(int rank, int wait_status);
    /// Never waits, and never throws for want of an answer.
    void say_goodbye();

private:
    void ask(Letter letter, Usec& patience);

    Fd socket_;
    /// What is left of the time that Slurm may be held back, at the start and at the end.
    Usec launch_patience_;
    Usec exit_patience_;
};

} // namespace corral::slurm
