task_lib = static_library(
  'task', 'login_profile.cpp', 'task_hooks.cpp',
  dependencies: job_dep,
)
task_dep = declare_dependency(link_with: task_lib, dependencies: job_dep)
