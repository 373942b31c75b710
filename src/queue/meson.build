queue_lib = static_library(
  'queue',
  'cpu_choice.cpp', 'dependents.cpp', 'endings.cpp', 'forecast.cpp', 'life.cpp', 'lines.cpp',
  'pool.cpp', 'queue.cpp', 'scheduler.cpp', 'standing.cpp', 'step_admission.cpp', 'store.cpp',
  dependencies: accounting_dep,
)
queue_dep = declare_dependency(link_with: queue_lib, dependencies: accounting_dep)
