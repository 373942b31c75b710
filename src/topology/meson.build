topology_lib = static_library(
  'topology', 'bind_syntax.cpp', 'binding.cpp', 'gpu.cpp', 'gpu_binding.cpp', 'gpu_sample.cpp',
  'topology.cpp',
  dependencies: base_dep,
)
topology_dep = declare_dependency(link_with: topology_lib, dependencies: base_dep)

# Apart, so that only the daemon loads hwloc.
discovery_lib = static_library('discovery', 'discover.cpp', dependencies: [base_dep, dependency('hwloc')])
discovery_dep = declare_dependency(link_with: discovery_lib, dependencies: topology_dep)
