unit_sources += files('gpus_test.cpp')
unit_deps += gpu_drivers_dep
