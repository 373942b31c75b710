unit_sources += files('admission_test.cpp', 'binding_test.cpp', 'files_test.cpp')
unit_deps += [job_dep, discovery_dep]
