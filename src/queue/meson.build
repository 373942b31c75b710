queue_lib = static_library(
  'queue', 'cpu_choice.cpp', 'job_admission.cpp', 'step_admission.cpp',
  dependencies: job_dep,
)
queue_dep = declare_dependency(link_with: queue_lib, dependencies: job_dep)
