job_lib = static_library(
  'job',
  'amendments.cpp', 'amounts.cpp', 'batch.cpp', 'config.cpp', 'dependency.cpp', 'events.cpp',
  'grant.cpp', 'id.cpp', 'idleness.cpp', 'imposed_limits.cpp', 'index_set.cpp', 'journal_output.cpp',
  'live_samples.cpp', 'mail.cpp', 'memory_need.cpp', 'program_search.cpp',
  'record.cpp', 'request.cpp', 'signal_names.cpp', 'slurm_findings.cpp', 'slurm_words.cpp',
  'reservation.cpp', 'status.cpp', 'target.cpp', 'user_limits.cpp',
  dependencies: [cgroup_dep, topology_dep],
)
job_dep = declare_dependency(link_with: job_lib, dependencies: [cgroup_dep, topology_dep])
