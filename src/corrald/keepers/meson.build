corrald_parts += files(
  'idle_keepers.cpp', 'job.cpp', 'job_hold.cpp',
  'launches.cpp', 'memory_watch.cpp', 'running_jobs.cpp', 'running_life.cpp',
)
