cli_lib = static_library(
  'cli',
  'flags.cpp',
  'invocation.cpp',
  'table.cpp',
  dependencies: [bus_dep, dependency('CLI11')],
)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: bus_dep)

subdir('energy')

executable(
  'corral',
  'main.cpp',
  cpp_args: '-DCORRAL_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [
    cli_dep,
    cli_energy_dep,
  ],
  install: true,
)
