unit_sources += files('versions_test.cpp')
unit_deps += corrald_dep
