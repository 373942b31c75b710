corrald_deps = [
  accounting_dep, bus_service_dep, discovery_dep, gpus_dep, jobs_dep, protocol_dep, systemd_dep,
]

# Each folder adds its files.
corrald_parts = []
subdir('keepers')
subdir('mail')
subdir('sockets')
subdir('store')
subdir('units')
subdir('users')
corrald_parts_lib = static_library('corrald-parts', corrald_parts, dependencies: corrald_deps)

subdir('calls')
corrald_lib = static_library(
  'corrald',
  corrald_calls,
  'actions.cpp', 'controls.cpp',
  'core.cpp', 'drain_switch.cpp', 'event_log.cpp', 'intake.cpp', 'machine.cpp',
  'node.cpp', 'node_effects.cpp', 'node_view.cpp', 'revivals.cpp', 'slurm_node.cpp',
  'submission.cpp', 'view.cpp',
  dependencies: corrald_deps,
)
corrald_dep = declare_dependency(
  link_with: [corrald_lib, corrald_parts_lib],
  dependencies: corrald_deps,
)
