// The environment that leads an MPI library to its step's server.
#pragma once

#include "protocol/mpi.h"

namespace corral::pmi {

/// Removes what corral gave to the calling step, whose ranks and server are not this one's.
void forget_calling_step(std::vector<std::string>& environment);

/// For a task without a server: keeps the files of a lone Open MPI process in the job's scratch.
void add_singleton_variables(std::vector<std::string>& environment, const std::string& scratch);

/// What all ranks share. It leads to both protocols whatever the mode, because a library that
/// finds no server runs each rank alone and says nothing.
void add_step_variables(std::vector<std::string>& environment, const Plan& plan, uint16_t port,
                        bool oversubscribed);

std::vector<std::string> rank_variables(int rank);

/// The server's whole environment, which agrees with what the ranks are told.
std::vector<std::string> server_variables();

} // namespace corral::pmi
