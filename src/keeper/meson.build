keeper_deps = [accounts_dep, protocol_dep, spool_dep, energy_account_dep]
keeper_lib = static_library(
  'keeper',
  'countdown.cpp', 'custody.cpp', 'gpu_probe.cpp',
  'job/batch_script.cpp', 'job/daemon_link.cpp', 'job/kept_life.cpp', 'job/identities.cpp',
  'job/job_actions.cpp', 'job/job_keeper.cpp', 'job/job_life.cpp', 'job/job_site.cpp',
  'job/job_totals.cpp', 'job/keeper_supply.cpp', 'job/kept_step.cpp', 'job/parking.cpp',
  'job/step_process.cpp',
  'process/timed_child.cpp', 'process/identity.cpp', 'process/inheritance.cpp', 'process/reaper.cpp',
  'process/spawn.cpp',
  'slurm/allocation.cpp', 'slurm/allocation_life.cpp', 'slurm/controller.cpp',
  'slurm/job_energy.cpp', 'slurm/job_facts.cpp', 'slurm/job_figures.cpp',
  'slurm/job_log.cpp', 'slurm/placement.cpp',
  'slurm/quick_moves.cpp', 'slurm/slurm_keeper.cpp', 'slurm/slurm_life.cpp',
  'step/command_sync.cpp', 'step/cgroup_tree.cpp',
  'step/environment.cpp', 'step/escape_watch.cpp', 'step/helper_link.cpp',
  'step/mpi_link.cpp', 'step/mpi_roll.cpp', 'step/mpi_variables.cpp', 'step/ranks.cpp',
  'step/process_facts.cpp', 'step/slurm_variables.cpp',
  'step/step_actions.cpp', 'step/step_keeper.cpp', 'step/step_life.cpp', 'step/sweep.cpp',
  'step/usage_probe.cpp', 'step/usage_series.cpp', 'step/workload.cpp',
  dependencies: keeper_deps,
)
keeper_dep = declare_dependency(link_with: keeper_lib, dependencies: keeper_deps)
