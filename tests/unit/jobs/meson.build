unit_sources += files('life_test.cpp', 'queue_test.cpp', 'syntax_test.cpp')
unit_deps += jobs_dep
