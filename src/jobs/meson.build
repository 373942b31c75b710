jobs_lib = static_library(
  'jobs',
  'dependents.cpp', 'endings.cpp', 'life.cpp', 'queue.cpp', 'standing.cpp',
  dependencies: scheduler_dep,
)
jobs_dep = declare_dependency(link_with: jobs_lib, dependencies: scheduler_dep)
