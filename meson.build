project(
  'corral', 'cpp',
  # The programs and all packages take it from here.
  version: '0.2.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 0.61',
  default_options: [
    'cpp_std=c++20', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true',
    # Compiling each library as one file takes a third of the time.
    'unity=on', 'unity_size=100',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  cpp.get_supported_arguments(
    '-Wconversion', '-Wshadow=local', '-Wnon-virtual-dtor', '-fstack-protector-strong',
    # So that a program gets only what it uses of a library.
    '-ffunction-sections', '-fdata-sections',
    # One page fewer to map in each forked process.
    '-fno-plt',
    # Rounding is then done in place, and the programs that start often need not load libm.
    '-fno-math-errno', '-fno-trapping-math',
    # A unity build makes every source file look like a header.
    '-Wno-subobject-linkage',
    # GCC 12 reports these falsely inside libstdc++ (its bugs 105329 and 80635).
    '-Wno-restrict', '-Wno-maybe-uninitialized',
  ),
  '-D_GLIBCXX_ASSERTIONS',
  language: 'cpp',
)

prefix = get_option('prefix')
bindir = prefix / get_option('bindir')
datadir = prefix / get_option('datadir')
libexecdir = prefix / get_option('libexecdir') / 'corral'
systemd_dir = prefix / 'lib/systemd'
slurm_prefix = get_option('slurm_prefix')
install_paths = configuration_data({'bindir': bindir, 'libexecdir': libexecdir})

version_flag = '-DCORRAL_VERSION="@0@"'.format(meson.project_version())
src_inc = include_directories('src')
fmt = dependency('fmt')
libsystemd = dependency('libsystemd', version: '>= 247')
threads = dependency('threads')

subdir('src/base')
subdir('src/bus')
subdir('src/systemd')
subdir('src/cgroup')
subdir('src/topology')
subdir('src/gpus')
subdir('src/job')
subdir('src/energy')
subdir('src/protocol')
subdir('src/accounts')
subdir('src/spool')
subdir('src/helper')
subdir('src/keeper')
subdir('src/accounting')
subdir('src/scheduler')
subdir('src/jobs')
subdir('src/corrald')
subdir('src/cli')
subdir('src/plugin')

subdir('dbus')
subdir('daemon/energyd')
subdir('daemon/bcast')
subdir('daemon/gpus')
subdir('daemon/helper')
subdir('daemon/keeper')
subdir('daemon/mail')
subdir('daemon/session')
subdir('daemon/sweep')
subdir('daemon/users')
subdir('daemon/corrald')
subdir('polkit')
subdir('units')
subdir('monitoring')
subdir('cockpit')
subdir('man')
subdir('completion')
install_data('CHANGELOG.md', 'README.md', install_dir: datadir / 'doc/corral')
install_subdir('docs', install_dir: datadir / 'doc/corral')

if get_option('tests')
  subdir('tests')
endif
