unit_sources += files(
  'admission_test.cpp', 'nothing_idle_test.cpp', 'scheduler_test.cpp', 'sharing_test.cpp',
)
unit_deps += scheduler_dep

executable(
  'scheduler-bench', 'scheduler_bench.cpp',
  include_directories: unit_inc,
  dependencies: [scheduler_dep, discovery_dep, dependency('gmock')],
)
