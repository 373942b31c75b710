executable(
  'corral-helper', 'main.cpp',
  dependencies: streams_dep,
  install: true,
  install_dir: libexecdir,
)
