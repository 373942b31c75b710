executable(
  'corral-mail', 'main.cpp', 'notify.cpp',
  dependencies: commands_dep,
  install: true,
  install_dir: libexecdir,
)
