feeder_lib = static_library(
  'feeder', 'command_list.cpp', 'command_output.cpp', 'destinations.cpp', 'feeder.cpp',
  'numbering.cpp', 'outcomes.cpp',
  dependencies: protocol_dep,
)
feeder_dep = declare_dependency(link_with: feeder_lib, dependencies: protocol_dep)
