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
  slurmctld_lib = static_library('slurmctld', 'slurmctld.cpp', dependencies: [base_dep, libslurm])
  executable(
    'corral-slurm-agent', 'agent_main.cpp',
    link_with: [slurmctld_lib, query_lib],
    dependencies: [bus_dep, spool_dep, libslurm],
    install: true,
    install_dir: libexecdir,
  )
  executable(
    'corral-slurm-query', 'query_main.cpp',
    link_with: slurmctld_lib,
    dependencies: [base_dep, libslurm, quick_start],
    install: true,
    install_dir: libexecdir,
  )
  executable(
    'corral-slurm-summary', 'slurmdbd.cpp', 'summary_main.cpp', 'summary_tree.cpp',
    link_with: [slurmctld_lib, query_lib],
    dependencies: [bus_dep, job_dep, libslurm],
    install: true,
    install_dir: libexecdir,
  )
  configure_file(
    input: 'corral-health-check.in',
    output: '@BASENAME@',
    configuration: install_paths,
    install_dir: libexecdir,
    install_mode: 'rwxr-xr-x',
  )
  foreach unit : ['agent.service', 'report@.service', 'summary@.service']
    configure_file(
      input: '../../units/corral-slurm-' + unit + '.in',
      output: '@BASENAME@',
      configuration: install_paths,
      install_dir: systemd_dir / 'system',
    )
  endforeach
  install_data(
    '../../units/corral-slurm-agent.path', '../../units/corral-slurm-summary.socket',
    install_dir: systemd_dir / 'system',
  )
  install_symlink(
    'corral-slurm-agent.path',
    pointing_to: '../corral-slurm-agent.path',
    install_dir: systemd_dir / 'system/corrald.service.wants',
  )
endif
