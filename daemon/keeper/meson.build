executable(
  'corral-keeper', 'main.cpp',
  dependencies: [launch_dep, quick_start],
  install: true,
  install_dir: libexecdir,
)
