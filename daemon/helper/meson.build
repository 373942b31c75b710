executable(
  'corral-helper', 'main.cpp',
  dependencies: [streams_dep, quick_start],
  install: true,
  install_dir: libexecdir,
)

executable(
  'corral-pmi', 'pmi_main.cpp',
  dependencies: pmi_server_dep,
  install: true,
  install_dir: libexecdir,
)

executable(
  'corral-task', 'task_main.cpp',
  dependencies: [task_dep, quick_start],
  install: true,
  install_dir: libexecdir,
)
