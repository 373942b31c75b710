unit_sources += files(
  'batch_test.cpp', 'flags_test.cpp', 'history_commands_test.cpp', 'odd_topology_test.cpp',
  'yaml_test.cpp',
)
unit_deps += slurm_commands_dep
