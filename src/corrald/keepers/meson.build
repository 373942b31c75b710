corrald_parts += files(
  'job.cpp', 'launches.cpp', 'memory_watch.cpp', 'running_jobs.cpp', 'running_life.cpp',
)
