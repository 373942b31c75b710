// All that differs between the libraries of Slurm 20.11 and 26.05.
#pragma once

#include "base/cpu_set.h"

#include <slurm/slurm.h>

#include <csignal>

namespace corral::slurm {

/// A job, as most calls take it.
inline auto job_argument(uint32_t id) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    return slurm_step_id_t{.sluid = 0, .job_id = id, .step_het_comp = NO_VAL, .step_id = NO_VAL};
#else
    return id;
#endif
}

inline int kill_job(const char* name) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(21, 8, 0)
    return slurm_kill_job2(name, SIGKILL, 0, nullptr);
#else
    return slurm_kill_job2(name, SIGKILL, 0);
#endif
}

inline int kill_step(uint32_t job, uint32_t step) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    slurm_step_id_t id{.sluid = 0, .job_id = job, .step_het_comp = NO_VAL, .step_id = step};
    return slurm_kill_job_step(&id, SIGKILL, 0);
#elif SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
    return slurm_kill_job_step(job, step, SIGKILL, 0);
#else
    return slurm_kill_job_step(job, step, SIGKILL);
#endif
}

/// Without those that are kept for the system.
inline int usable_cpus(const node_info_t& node) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(22, 5, 0)
    return node.cpus_efctv;
#else
    return node.cpus - CpuSet::parse(node.cpu_spec_list ? node.cpu_spec_list : "").count();
#endif
}

} // namespace corral::slurm
