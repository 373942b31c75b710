launch_deps = [job_dep, pmi_plan_dep, stream_plan_dep, sweep_protocol_dep, energy_account_dep]
client_protocol_lib = static_library('client-protocol', 'client_protocol.cpp', dependencies: base_dep)
launch_lib = static_library(
  'launch',
  'accounts.cpp', 'countdown.cpp', 'custody.cpp', 'enclosure.cpp', 'environment.cpp',
  'errand.cpp', 'helper_link.cpp', 'identity.cpp', 'job_keeper.cpp', 'job_site.cpp',
  'kept_step.cpp', 'meter.cpp', 'mpi_link.cpp', 'ranks.cpp', 'reaper.cpp', 'sampler.cpp', 'slurm_keeper.cpp',
  'spawn.cpp', 'step_keeper.cpp', 'step_process.cpp', 'sweep.cpp',
  dependencies: launch_deps,
)
launch_dep = declare_dependency(link_with: [launch_lib, client_protocol_lib], dependencies: launch_deps)
