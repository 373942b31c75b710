protocol_lib = static_library(
  'protocol',
  'client.cpp', 'commands.cpp', 'helper.cpp', 'mpi.cpp', 'mpi_loopback.cpp',
  'step_call.cpp', 'stream_plan.cpp', 'sweep.cpp',
  dependencies: job_dep,
)
protocol_dep = declare_dependency(link_with: protocol_lib, dependencies: job_dep)
