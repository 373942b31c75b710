// The environment that leads an MPI library to its step's server.
#pragma once

#include "protocol/mpi.h"

namespace corral::pmi {

/// Removes what corral gave to the calling step, whose ranks and server are not this one's.
void forget_calling_step(std::vector<std::string>& environment);

/// What an mpirun within a task has to itself.
struct Room {
    /// How many ranks it starts unless it is told. In a batch script, Slurm's variables say that.
    std::optional<int> ranks;
    /// Names this host with that many slots.
    std::string host_file;
    /// A cpuset holds exactly these CPUs, and nothing else uses them.
    bool fenced = false;
};

/// For a task without a server, which may be an mpirun, or a lone Open MPI process.
void add_singleton_variables(std::vector<std::string>& environment, const std::string& scratch,
                             const Room& room);

/// What all ranks share. It leads to both protocols whatever the mode, because a library that
/// finds no server runs each rank alone and says nothing.
void add_step_variables(std::vector<std::string>& environment, const Plan& plan, uint16_t port,
                        bool oversubscribed, bool as_srun);

std::vector<std::string> rank_variables(int rank);

/// The server's whole environment, which agrees with what the ranks are told.
std::vector<std::string> server_variables();

} // namespace corral::pmi
