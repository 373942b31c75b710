gtest = [dependency('gtest', main: true), dependency('gmock')]
unit_inc = include_directories('.')

# Each folder adds its files and what they link. All go into one program, unit-tests.
unit_sources = []
unit_deps = []
subdir('accounting')
subdir('base')
subdir('broadcast')
subdir('cli')
subdir('corrald')
subdir('energy')
subdir('gpus')
subdir('job')
subdir('jobs')
subdir('keeper')
subdir('protocol')
subdir('scheduler')
subdir('sweep')
subdir('pmi')

# Not a flag for every file, which would keep ccache from serving a build in another folder.
configure_file(
  output: 'stored_folder.h',
  configuration: {'CORRAL_STORED': '"@0@"'.format(meson.project_source_root() / 'tests/stored')},
)

unit_tests = executable(
  'unit-tests', unit_sources,
  include_directories: unit_inc,
  dependencies: [gtest, unit_deps],
)
test('unit', unit_tests, env: ['CORRAL_SHORT_SIMULATION=1'], timeout: 600)
