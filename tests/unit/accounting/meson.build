unit_sources += files('history_test.cpp', 'slurm_summary_test.cpp')
unit_deps += accounting_dep
