executable(
  'corral-sweep', 'main.cpp',
  dependencies: [commands_dep, feeder_dep, quick_start],
  install: true,
  install_dir: libexecdir,
)
