unit_sources += files('keeper_side_test.cpp', 'pmi1_test.cpp')
unit_deps += pmi1_dep
