executable(
  'corral-sweep', 'main.cpp',
  dependencies: [commands_dep, feeder_dep],
  install: true,
  install_dir: libexecdir,
)
