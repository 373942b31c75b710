unit_sources += files('admission_test.cpp')
unit_deps += [queue_dep, discovery_dep]
