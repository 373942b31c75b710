jobs_lib = static_library(
  'jobs',
  'arrays.cpp', 'changes.cpp', 'commands.cpp', 'deeds.cpp', 'dependents.cpp', 'dispatcher.cpp',
  'endings.cpp', 'entry.cpp', 'jobs.cpp', 'labels.cpp', 'life.cpp', 'lives.cpp', 'making_way.cpp',
  'queue.cpp', 'recovery.cpp', 'reservations.cpp', 'standing.cpp', 'updates.cpp',
  dependencies: scheduler_dep,
)
jobs_dep = declare_dependency(link_with: jobs_lib, dependencies: scheduler_dep)
