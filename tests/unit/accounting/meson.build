unit_sources += files('history_test.cpp')
unit_deps += accounting_dep
