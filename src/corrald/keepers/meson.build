corrald_parts += files(
  'gpu_watch.cpp', 'idle_keepers.cpp', 'job.cpp', 'job_hold.cpp', 'launches.cpp',
  'live_usage.cpp', 'memory_watch.cpp', 'running_jobs.cpp', 'running_life.cpp', 'scope_watch.cpp',
)
