if cpp.has_header('slurm/spank.h', required: get_option('slurm'))
  plugin_dir = prefix / get_option('libdir') / 'corral'
  callbacks_path = '-DCORRAL_SPANK_CALLBACKS="@0@"'.format(plugin_dir / 'spank-callbacks.so')
  shared_module(
    'spank-corral', 'plugin.cpp',
    name_prefix: '',
    include_directories: src_inc,
    cpp_args: callbacks_path,
    install: true,
    install_dir: plugin_dir,
  )
  shared_module(
    'spank-callbacks', 'callbacks.cpp', 'spank_items.cpp', 'step_link.cpp',
    name_prefix: '',
    dependencies: [bus_dep, spool_dep, quick_start],
    # Slurm must meet none of corral's symbols.
    link_args: '-Wl,--exclude-libs,ALL',
    install: true,
    install_dir: plugin_dir,
  )
  # In Slurm's own PluginDir, which no header names.
  shared_module(
    'acct_gather_energy_corral', 'energy_plugin.cpp',
    name_prefix: '',
    include_directories: src_inc,
    cpp_args: callbacks_path,
    install: true,
    install_dir: prefix / get_option('libdir') / (
      import('fs').exists('/etc/debian_version') ? 'slurm-wlm' : 'slurm'
    ),
  )

  libslurm = cpp.find_library('slurm')
  executable(
    'corral-slurm-query', 'query_main.cpp',
    dependencies: [base_dep, libslurm, quick_start],
    install: true,
    install_dir: libexecdir,
  )
  executable(
    'corral-slurm-summary', 'summary_main.cpp', 'summary_tree.cpp',
    link_with: query_lib,
    dependencies: [bus_dep, job_dep, libslurm],
    install: true,
    install_dir: libexecdir,
  )
  configure_file(
    input: '../../units/corral-slurm-summary@.service.in',
    output: '@BASENAME@',
    configuration: install_paths,
    install_dir: systemd_dir / 'system',
  )
  install_data('../../units/corral-slurm-summary.socket', install_dir: systemd_dir / 'system')
endif
