unit_sources += files('versions_test.cpp')
unit_deps += node_dep
