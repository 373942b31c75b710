if cpp.has_header('slurm/spank.h', required: get_option('slurm'))
  shared_module(
    'spank-corral', 'plugin.cpp', 'step_link.cpp',
    name_prefix: '',
    dependencies: [bus_dep, quick_start],
    # Slurm unloads its plugins, and must meet none of corral's symbols.
    link_args: ['-Wl,-z,nodelete', '-Wl,--exclude-libs,ALL'],
    install: true,
    install_dir: get_option('libdir') / 'corral',
  )
endif
