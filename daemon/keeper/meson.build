executable(
  'corral-keeper', 'main.cpp',
  dependencies: [keeper_dep, quick_start],
  install: true,
  install_dir: libexecdir,
)
