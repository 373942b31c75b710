executable(
  'corral-mail', 'main.cpp',
  dependencies: commands_dep,
  install: true,
  install_dir: libexecdir,
)
