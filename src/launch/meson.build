launch_deps = [job_dep, stream_plan_dep, energy_account_dep]
launch_lib = static_library(
  'launch',
  'accounts.cpp', 'client_protocol.cpp', 'countdown.cpp', 'custody.cpp', 'enclosure.cpp', 'environment.cpp',
  'errand.cpp', 'helper_link.cpp', 'identity.cpp', 'job_keeper.cpp', 'job_site.cpp',
  'kept_step.cpp', 'meter.cpp', 'ranks.cpp', 'reaper.cpp', 'sampler.cpp', 'spawn.cpp',
  'step_keeper.cpp',
  dependencies: launch_deps,
)
launch_dep = declare_dependency(link_with: launch_lib, dependencies: launch_deps)
