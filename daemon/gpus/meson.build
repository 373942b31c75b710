executable(
  'corral-gpus', 'main.cpp',
  dependencies: [cgroup_dep, gpu_drivers_dep, libsystemd],
  install: true,
  install_dir: libexecdir,
)
