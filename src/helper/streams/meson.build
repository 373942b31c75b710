streams_lib = static_library(
  'streams',
  'files.cpp', 'helper.cpp', 'input_fanout.cpp', 'output.cpp', 'output_relay.cpp', 'terminal.cpp',
  dependencies: protocol_dep,
)
streams_dep = declare_dependency(link_with: streams_lib, dependencies: protocol_dep)
