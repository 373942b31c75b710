unit_sources += files('commands_test.cpp', 'numbering_test.cpp')
unit_deps += feeder_dep
