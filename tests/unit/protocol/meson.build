unit_sources += files('packed_rows_test.cpp', 'versions_test.cpp')
unit_deps += corrald_dep
