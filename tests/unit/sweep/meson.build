unit_sources += files('commands_test.cpp')
unit_deps += feeder_dep
