// Follows each rank into and out of MPI, and decides when the others would wait for it in vain.
#pragma once

#include "job/record.h"
#include "protocol/mpi.h"

namespace corral::pmi {

struct Fault {
    Cause cause;
    std::optional<int> rank;
};

class Roll {
public:
    explicit Roll(int size) : ranks_(static_cast<size_t>(size)) {}

    std::optional<Fault> hear(const Word& word);
    std::optional<Fault> exited(int rank, int wait_status);

    /// A rank whose MPI process has gone. Its task's exit will say more, unless that task is a
    /// wrapper that goes on. What befalls the others meanwhile is taken for a consequence.
    std::optional<Fault> missing() const;

private:
    struct Rank {
        /// A wrapper may run one MPI program after another, and each is a round.
        int rounds = 0;
        bool inside = false;
        int wait_status = 0;
    };
    Rank& at(int rank) { return ranks_.at(static_cast<size_t>(rank)); }
    std::optional<Fault> join(int rank, int protocol);
    std::optional<Fault> judge_exit(int rank);

    std::vector<Rank> ranks_;
    std::vector<int> exits_;
    int rounds_ = 0;
    int latest_protocol_ = 0;
    std::optional<int> missing_;
};

} // namespace corral::pmi
