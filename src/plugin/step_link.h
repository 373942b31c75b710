// slurmstepd's link to the keepers of its step. It gives up rather than hold Slurm back.
#pragma once

#include "base/channel.h"
#include "protocol/slurm.h"

#include <atomic>

namespace corral::slurm {

/// A call throws if corral has gone, or has used up its patience. What it had to say is on its way
/// all the same, for a keeper that is merely late.
class StepLink {
public:
    StepLink(const Register& step, Usec patience);

    void task_forked(int rank, pid_t pid);
    void task_exited(int rank, int wait_status);
    void say_goodbye();
    /// Whether a keeper has ever answered.
    bool is_kept();

    /// For one thread at a time, which need not be that of the other calls. Never throws for want
    /// of an answer.
    energy::Interim energy();

private:
    /// A socket on which each message gets one answer.
    struct Line {
        Fd socket;
        int unanswered = 0;

        void send(Message message);
        /// The last answer, once all have come. Takes the time that it waits out of `patience`.
        std::optional<Message> await(Usec& patience);
    };

    void ask(Message message, Usec& patience);

    pid_t stepd_;
    bool is_extern_;
    bool is_batch_;
    Line keeper_;
    Line energy_;
    int asked_ = 0;
    std::atomic<bool> has_tasks_ = false;
    /// What is left of the time that Slurm may be held back, at the start and at the end.
    Usec launch_patience_;
    Usec exit_patience_;
    const Usec energy_patience_;
};

} // namespace corral::slurm
