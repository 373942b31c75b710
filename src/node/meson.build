node_deps = [accounting_dep, discovery_dep, protocol_dep, queue_dep, systemd_dep]
node_lib = static_library(
  'node',
  'drain_switch.cpp', 'id_counter.cpp', 'job.cpp', 'keeper_link.cpp', 'machine.cpp', 'node.cpp',
  'submission.cpp', 'units.cpp', 'view.cpp',
  dependencies: node_deps,
)
node_dep = declare_dependency(link_with: node_lib, dependencies: node_deps)
