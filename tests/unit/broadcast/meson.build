unit_sources += files('effort_test.cpp', 'launcher_test.cpp', 'transfer_test.cpp')
unit_deps += broadcast_dep

executable(
  'threaded-tests', 'threaded_test.cpp',
  include_directories: unit_inc,
  dependencies: [gtest, broadcast_dep],
)
