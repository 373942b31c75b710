unit_sources += files('batch_test.cpp', 'usage_series_test.cpp')
unit_deps += [keeper_dep, streams_dep]
