unit_sources += files('binding_test.cpp', 'files_test.cpp')
unit_deps += [job_dep, discovery_dep]
