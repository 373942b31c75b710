corrald_parts += files('job.cpp', 'keeper_link.cpp', 'running_jobs.cpp', 'running_life.cpp')
