node_deps = [discovery_dep, gpus_dep, protocol_dep, queue_dep, systemd_dep]
node_lib = static_library(
  'node',
  'caller.cpp', 'dispatcher.cpp', 'door.cpp', 'drain_switch.cpp', 'id_counter.cpp', 'intake.cpp',
  'job.cpp', 'job_control.cpp', 'keeper_link.cpp', 'logins.cpp', 'machine.cpp', 'mailer.cpp',
  'node.cpp', 'queue_disk.cpp', 'running_jobs.cpp', 'running_life.cpp', 'step_doors.cpp',
  'stored_jobs.cpp', 'story.cpp', 'submission.cpp',
  'units.cpp', 'user_directory.cpp', 'user_sessions.cpp', 'view.cpp', 'waiting_clients.cpp',
  dependencies: node_deps,
)
node_dep = declare_dependency(link_with: node_lib, dependencies: node_deps)
