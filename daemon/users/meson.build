executable(
  'corral-users', 'main.cpp',
  dependencies: [accounts_dep, threads],
  install: true,
  install_dir: libexecdir,
)
