corrald_deps = [accounting_dep, discovery_dep, gpus_dep, jobs_dep, protocol_dep, systemd_dep]

# Each folder adds its files.
corrald_parts = []
subdir('keepers')
subdir('mail')
subdir('sockets')
subdir('store')
subdir('units')
subdir('users')
corrald_parts_lib = static_library('corrald-parts', corrald_parts, dependencies: corrald_deps)

corrald_lib = static_library(
  'corrald',
  'dispatcher.cpp', 'drain_switch.cpp', 'event_log.cpp', 'intake.cpp', 'job_control.cpp',
  'machine.cpp', 'node.cpp', 'stored_jobs.cpp', 'submission.cpp', 'view.cpp',
  dependencies: corrald_deps,
)
corrald_dep = declare_dependency(
  link_with: [corrald_lib, corrald_parts_lib],
  dependencies: corrald_deps,
)
