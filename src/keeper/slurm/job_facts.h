// What the plugin and slurmctld say of a job, turned into its record. Touches no machine.
#pragma once

#include "job/status.h"
#include "protocol/slurm.h"

namespace corral {

class SlurmJobFacts {
public:
    /// It keeps `job` up to date, which must have a grant.
    explicit SlurmJobFacts(Status& job) : job_(job) {}

    void take_step(const slurm::Registration& registration, const Status& step);
    void take_node(const slurm::NodeSize& node);
    /// Gives how this run of the job ended, if it has.
    std::optional<Cause> take_answer(const slurm::Answer& answer);

    bool is_introduced() const { return introduced_; }
    bool holds_whole_node() const;
    /// Of its CPUs, once slurmctld has said how many there are.
    std::optional<double> share_of_node() const;
    /// How long Slurm had suspended a job that was over at `end`; nothing if it has not said.
    std::optional<Usec> suspended_by(Usec end) const;

private:
    bool is_of_later_run(const slurm::Answer& answer) const;
    void take_identity(const slurm::Answer& answer);
    void take_run(const slurm::Answer& answer);
    void count_cpus();

    Status& job_;
    bool introduced_ = false; ///< slurmctld has answered, and outranks what a step's user sets.
    int cores_ = 0;
    std::optional<int> exact_cpus_;
    std::optional<slurm::NodeSize> node_;
    std::optional<Usec> suspended_;
    std::optional<Usec> suspended_since_;
};

} // namespace corral
