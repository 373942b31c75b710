sweep_protocol_lib = static_library('sweep-protocol', 'protocol.cpp', dependencies: job_dep)
sweep_protocol_dep = declare_dependency(link_with: sweep_protocol_lib, dependencies: job_dep)

feeder_deps = [stream_plan_dep, sweep_protocol_dep]
feeder_lib = static_library(
  'feeder', 'command_list.cpp', 'command_output.cpp', 'feeder.cpp', 'tally.cpp',
  dependencies: feeder_deps,
)
feeder_dep = declare_dependency(link_with: feeder_lib, dependencies: feeder_deps)
