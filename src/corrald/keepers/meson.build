corrald_parts += files('job.cpp', 'running_jobs.cpp', 'running_life.cpp')
