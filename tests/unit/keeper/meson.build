unit_sources += files('usage_series_test.cpp')
unit_deps += keeper_dep
