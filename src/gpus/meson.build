gpus_lib = static_library(
  'gpus', 'device_files.cpp', 'inventory.cpp',
  dependencies: topology_dep,
)
gpus_dep = declare_dependency(link_with: gpus_lib, dependencies: topology_dep)

# What calls the drivers, and so is never linked into corrald.
gpu_drivers_lib = static_library(
  'gpu-drivers', 'amd.cpp', 'nvidia.cpp', 'nvml.cpp', 'sampler.cpp', 'survey.cpp',
  dependencies: gpus_dep,
)
gpu_drivers_dep = declare_dependency(link_with: gpu_drivers_lib, dependencies: gpus_dep)
