if cpp.has_header('slurm/spank.h', required: get_option('slurm'))
  plugin_dir = prefix / get_option('libdir') / 'corral'
  shared_module(
    'spank-corral', 'plugin.cpp',
    name_prefix: '',
    include_directories: src_inc,
    cpp_args: '-DCORRAL_SPANK_CALLBACKS="@0@"'.format(plugin_dir / 'spank-callbacks.so'),
    install: true,
    install_dir: plugin_dir,
  )
  shared_module(
    'spank-callbacks', 'callbacks.cpp', 'step_link.cpp',
    name_prefix: '',
    dependencies: [bus_dep, quick_start],
    # Slurm must meet none of corral's symbols.
    link_args: '-Wl,--exclude-libs,ALL',
    install: true,
    install_dir: plugin_dir,
  )
endif
