accounting_lib = static_library(
  'accounting', 'archivist.cpp', 'history.cpp', 'query.cpp', 'sqlite.cpp',
  dependencies: [job_dep, dependency('sqlite3')],
)
accounting_dep = declare_dependency(link_with: accounting_lib, dependencies: job_dep)
