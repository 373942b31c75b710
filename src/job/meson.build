job_lib = static_library(
  'job',
  'command_log.cpp', 'config.cpp', 'cpu_choice.cpp', 'drain.cpp', 'events.cpp', 'id.cpp',
  'job_admission.cpp', 'record.cpp', 'request.cpp', 'signal_names.cpp', 'spool.cpp', 'status.cpp',
  'step_admission.cpp',
  dependencies: [cgroup_dep, topology_dep],
)
job_dep = declare_dependency(link_with: job_lib, dependencies: [cgroup_dep, topology_dep])
