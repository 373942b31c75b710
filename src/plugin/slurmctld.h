// Calls to slurmctld, through Slurm's library. Each is one small message: scancel and scontrol
// would first load all of the cluster's jobs or nodes. All block, and throw Unavailable if it does
// not answer or refuses.
#pragma once

#include "protocol/slurm.h"

namespace corral::slurm {

/// Of a job, as sacct spells it.
uint32_t number_of_state(std::string_view state);

Answer ask_about_job(uint32_t id);

struct NodeAnswer {
    NodeSize size;
    NodeStanding standing;
};
NodeAnswer ask_about_node(std::string name);

// A job or step that is over by now is no error.
void write_to_job(uint32_t id, std::string text);
void cancel_job(uint32_t id, const Answer& job);
void cancel_step(uint32_t job, uint32_t step);

void drain_node(std::string name, std::string reason);
/// A node that is down stays down.
void undrain_node(std::string name);

} // namespace corral::slurm
