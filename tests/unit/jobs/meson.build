unit_sources += files(
  'commands_test.cpp', 'dependencies_test.cpp', 'faults_test.cpp', 'mix_test.cpp', 'scale_test.cpp',
  'syntax_test.cpp', 'turns_test.cpp', 'world.cpp',
)
unit_deps += corrald_dep
