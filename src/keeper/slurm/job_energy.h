// The energy account of a job of Slurm's, and the answers to Slurm's questions about it.
#pragma once

#include "base/channel.h"
#include "energy/account.h"
#include "job/status.h"

#include <map>

namespace corral {

class SlurmJobEnergy {
public:
    /// `slice` is the job's cgroup of corral's, which its tasks need not be in.
    SlurmJobEnergy(EventLoop& loop, const Paths& paths, const Record& job, std::string slice);

    /// Takes the job's label and GPUs as they are now.
    void follow(const Status& job, bool whole_node, std::optional<double> held);
    /// `slurm` is the socket on which the step's slurmstepd asks; it may be empty.
    void add_step(const Record& step, energy::Opening opening, Fd slurm);
    void end_step(const Record& step);
    /// The cgroups of the steps that run.
    const std::vector<std::string>& parts() const { return *wanted_.parts; }
    energy::Figures close() { return account_.close(); }

private:
    struct Step {
        energy::Opening opening;
        bool is_extern = false;
        double booked = 0; ///< What Slurm was last told.
        std::optional<Channel> slurm;
    };

    energy::Interim figures_for_slurm(const Id& id) const;

    EventLoop& loop_;
    const Paths& paths_;
    energy::Opening wanted_;
    energy::Account account_;
    std::map<Id, Step> steps_;
    double booked_for_ended_ = 0;
    bool has_extern_ = false;
};

} // namespace corral
