unit_sources += files(
  'admission_test.cpp', 'caller_test.cpp', 'life_test.cpp', 'queue_test.cpp', 'scheduler_test.cpp',
  'syntax_test.cpp',
)
unit_deps += node_dep

executable(
  'scheduler-bench', 'scheduler_bench.cpp',
  include_directories: unit_inc,
  dependencies: [queue_dep, discovery_dep, dependency('gmock')],
)
