spool_lib = static_library(
  'spool', 'command_log.cpp', 'drain.cpp', 'fallback_spool.cpp', 'slurm_notes.cpp',
  'slurm_outbox.cpp', 'slurmd.cpp', 'spool.cpp',
  dependencies: job_dep,
)
spool_dep = declare_dependency(link_with: spool_lib, dependencies: job_dep)
