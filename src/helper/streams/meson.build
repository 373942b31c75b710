streams_lib = static_library(
  'streams',
  'files.cpp', 'followers.cpp', 'helper.cpp', 'input_fanout.cpp', 'journal_pace.cpp',
  'journal_sink.cpp', 'line_merger.cpp', 'output_relay.cpp', 'outputs.cpp', 'sink.cpp', 'terminal.cpp',
  dependencies: protocol_dep,
)
streams_dep = declare_dependency(link_with: streams_lib, dependencies: protocol_dep)
