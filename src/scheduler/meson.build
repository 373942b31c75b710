scheduler_lib = static_library(
  'scheduler',
  'cpu_choice.cpp', 'forecast.cpp', 'lines.cpp', 'pool.cpp', 'scheduler.cpp',
  'step_admission.cpp',
  dependencies: job_dep,
)
scheduler_dep = declare_dependency(link_with: scheduler_lib, dependencies: job_dep)
