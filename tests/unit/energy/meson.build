unit_sources += files('accounts_test.cpp', 'counter_test.cpp', 'meters_test.cpp', 'stored_test.cpp')
unit_deps += energy_dep
