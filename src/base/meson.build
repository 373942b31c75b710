# Apart, because it must see fmt's headers differently from every other file.
format_lib = static_library('format', 'format.cpp', dependencies: fmt)

base_lib = static_library(
  'base',
  'bytes.cpp', 'channel.cpp', 'config_file.cpp', 'cpu_set.cpp', 'directory.cpp', 'duration.cpp',
  'error.cpp', 'event_loop.cpp', 'fair_queue.cpp', 'fd.cpp', 'host.cpp', 'hostlist.cpp',
  'journal.cpp', 'journal_reader.cpp', 'limit_text.cpp', 'paths.cpp', 'program.cpp',
  'socket.cpp', 'text.cpp', 'text_file.cpp', 'value.cpp', 'value_codec.cpp',
  'variables.cpp', 'worker.cpp',
  cpp_args: [
    '-DCORRAL_LIBEXECDIR="@0@"'.format(libexecdir), '-DCORRAL_DATADIR="@0@"'.format(datadir),
    '-DCORRAL_SLURM_PREFIX="@0@"'.format(slurm_prefix == '' ? '/opt/slurm' : slurm_prefix),
  ],
  include_directories: src_inc,
  dependencies: [fmt, libsystemd, threads, dependency('nlohmann_json')],
)
base_dep = declare_dependency(
  link_with: base_lib,
  link_whole: format_lib,
  include_directories: src_inc,
  dependencies: fmt,
)
