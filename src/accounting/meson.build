# Apart, so that the client does not load SQLite.
query_lib = static_library(
  'query',
  'query.cpp', 'sacct.cpp', 'slurm_commands.cpp', 'slurm_database.cpp', 'slurm_summary.cpp',
  dependencies: job_dep,
)

accounting_lib = static_library(
  'accounting', 'history_writer.cpp', 'history.cpp', 'sqlite.cpp',
  dependencies: [spool_dep, dependency('sqlite3')],
)
accounting_dep = declare_dependency(link_with: [accounting_lib, query_lib], dependencies: spool_dep)
