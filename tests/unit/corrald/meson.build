unit_sources += files('caller_test.cpp', 'running_life_test.cpp')
unit_deps += corrald_dep
