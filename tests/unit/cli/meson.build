unit_sources += files('history_commands_test.cpp')
unit_deps += commands_dep
