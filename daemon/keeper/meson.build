executable(
  'corral-keeper', 'main.cpp',
  dependencies: launch_dep,
  install: true,
  install_dir: libexecdir,
)
