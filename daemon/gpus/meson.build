executable(
  'corral-gpus', 'main.cpp',
  dependencies: [gpu_drivers_dep, libsystemd],
  install: true,
  install_dir: libexecdir,
)
