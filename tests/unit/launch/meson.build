unit_sources += files('sampler_test.cpp')
unit_deps += launch_dep
