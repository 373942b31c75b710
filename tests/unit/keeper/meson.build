unit_sources += files(
  'batch_test.cpp', 'kept_life_test.cpp', 'job_life_test.cpp', 'slurm_life_test.cpp',
  'slurm_figures_test.cpp', 'slurm_verdicts_test.cpp', 'step_life_test.cpp', 'usage_series_test.cpp',
  'line_merger_test.cpp', 'journal_pace_test.cpp', 'gpu_tally_test.cpp',
)
unit_deps += [keeper_dep, streams_dep]
