# What the keeper and the helper share.
stream_plan_lib = static_library(
  'stream-plan', 'helper_protocol.cpp', 'plan.cpp', 'program_search.cpp',
  dependencies: job_dep,
)
stream_plan_dep = declare_dependency(link_with: stream_plan_lib, dependencies: job_dep)

streams_lib = static_library(
  'streams',
  'files.cpp', 'helper.cpp', 'input_fanout.cpp', 'output.cpp', 'output_relay.cpp', 'terminal.cpp',
  dependencies: stream_plan_dep,
)
streams_dep = declare_dependency(link_with: streams_lib, dependencies: stream_plan_dep)
