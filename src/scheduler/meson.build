scheduler_lib = static_library(
  'scheduler',
  'calendar.cpp', 'cpu_choice.cpp', 'forecast.cpp', 'gpu_book.cpp', 'growth.cpp', 'lines.cpp',
  'pool.cpp', 'preemption.cpp', 'promises.cpp', 'questions.cpp', 'reclaims.cpp', 'slots.cpp',
  'starts.cpp', 'step_admission.cpp', 'sweep_turns.cpp', 'turns.cpp',
  dependencies: job_dep,
)
scheduler_dep = declare_dependency(link_with: scheduler_lib, dependencies: job_dep)
