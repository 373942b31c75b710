keeper_deps = [protocol_dep, spool_dep, energy_account_dep]
keeper_lib = static_library(
  'keeper',
  'countdown.cpp', 'custody.cpp',
  'job/batch_script.cpp',
  'job/identities.cpp', 'job/job_keeper.cpp', 'job/job_site.cpp', 'job/kept_step.cpp',
  'job/step_process.cpp',
  'process/errand.cpp', 'process/identity.cpp', 'process/reaper.cpp', 'process/spawn.cpp',
  'slurm/slurm_keeper.cpp',
  'step/batch_variables.cpp',
  'step/enclosure.cpp', 'step/environment.cpp', 'step/helper_link.cpp', 'step/mpi_link.cpp',
  'step/mpi_roll.cpp', 'step/mpi_variables.cpp', 'step/ranks.cpp', 'step/step_keeper.cpp',
  'step/sweep.cpp', 'step/usage_probe.cpp', 'step/usage_series.cpp',
  dependencies: keeper_deps,
)
keeper_dep = declare_dependency(link_with: keeper_lib, dependencies: keeper_deps)
