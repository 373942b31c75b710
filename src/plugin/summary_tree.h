// Adds up a job's figures along a tree of its nodes, with slurmd as the carrier.
//
// Slurm passes bytes from a node to a local socket on another, as its MPI plugins have it do. So
// corral needs neither a port of its own nor ssh.
#pragma once

#include "accounting/slurm_summary.h"
#include "base/fd.h"
#include "protocol/slurm.h"

namespace corral::slurm {

class SummaryTree {
public:
    /// Listens for the children from now on.
    SummaryTree(const Paths& paths, const JobOver& job);
    SummaryTree(const SummaryTree&) = delete;
    SummaryTree& operator=(const SummaryTree&) = delete;
    ~SummaryTree();

    bool is_root() const { return own_ == 0; }
    /// What the nodes below this one have sent, once all have or their time is up.
    SlurmSummary gather() const;
    /// Throws if the parent does not take it, as before its own epilog has run.
    void send_up(const SlurmSummary& summary) const;

private:
    std::vector<std::string> nodes_;
    size_t own_;
    std::string path_;
    Usec since_ = monotonic_now();
    Fd listener_;
};

} // namespace corral::slurm
