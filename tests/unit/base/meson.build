unit_sources += files(
  'channel_test.cpp', 'config_file_test.cpp', 'directory_test.cpp', 'event_loop_test.cpp',
  'hostlist_test.cpp', 'pace_test.cpp', 'state_machine_test.cpp', 'text_file_test.cpp',
  'text_test.cpp', 'value_test.cpp', 'variables_test.cpp',
)
unit_deps += base_dep
