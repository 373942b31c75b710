fs = import('fs')
slurm_headers = declare_dependency(
  compile_args: slurm_prefix == '' ? [] : ['-isystem', slurm_prefix / 'include'],
)
slurm_libdirs = []
foreach name : slurm_prefix == '' ? [] : ['lib', 'lib64', get_option('libdir')]
  if fs.exists(slurm_prefix / name / 'libslurm.so')
    slurm_libdirs += slurm_prefix / name
  endif
endforeach
if slurm_prefix != '' and slurm_libdirs == []
  error('there is no libslurm.so in', slurm_prefix / 'lib', '(see -Dslurm_prefix=)')
endif

if cpp.has_header('slurm/spank.h', dependencies: slurm_headers, required: get_option('slurm'))
  plugin_dir = prefix / get_option('libdir') / 'corral'
  callbacks_path = '-DCORRAL_SPANK_CALLBACKS="@0@"'.format(plugin_dir / 'spank-callbacks.so')
  shared_module(
    'spank-corral', 'plugin.cpp',
    name_prefix: '',
    include_directories: src_inc,
    dependencies: slurm_headers,
    cpp_args: callbacks_path,
    install: true,
    install_dir: plugin_dir,
  )
  shared_module(
    'spank-callbacks', 'callbacks.cpp', 'spank_items.cpp', 'step_link.cpp',
    name_prefix: '',
    dependencies: [bus_dep, spool_dep, quick_start, slurm_headers],
    # Slurm must meet none of corral's symbols.
    link_args: '-Wl,--exclude-libs,ALL',
    install: true,
    install_dir: plugin_dir,
  )
  # In Slurm's own PluginDir, which no header names. Debian's packages call it slurm-wlm, and
  # SchedMD's, also on Debian, slurm.
  libdir = prefix / get_option('libdir')
  is_debians = fs.exists('/etc/debian_version') and not fs.exists(libdir / 'slurm/libslurmfull.so')
  shared_module(
    'acct_gather_energy_corral', 'energy_plugin.cpp',
    name_prefix: '',
    include_directories: src_inc,
    dependencies: slurm_headers,
    cpp_args: callbacks_path,
    install: true,
    install_dir: libdir / (is_debians ? 'slurm-wlm' : 'slurm'),
  )

  libslurm = [slurm_headers, cpp.find_library('slurm', dirs: slurm_libdirs)]
  slurmctld_lib = static_library('slurmctld', 'slurmctld.cpp', dependencies: [base_dep, libslurm])
  executable(
    'corral-slurm-agent', 'agent_main.cpp',
    link_with: [slurmctld_lib, query_lib],
    dependencies: [bus_dep, spool_dep, libslurm],
    install: true,
    install_rpath: ':'.join(slurm_libdirs),
    install_dir: libexecdir,
  )
  executable(
    'corral-slurm-query', 'query_main.cpp',
    link_with: slurmctld_lib,
    dependencies: [base_dep, libslurm, quick_start],
    install: true,
    install_rpath: ':'.join(slurm_libdirs),
    install_dir: libexecdir,
  )
  executable(
    'corral-slurm-summary', 'slurmdbd.cpp', 'summary_main.cpp', 'summary_tree.cpp',
    link_with: [slurmctld_lib, query_lib],
    dependencies: [bus_dep, job_dep, libslurm],
    install: true,
    install_rpath: ':'.join(slurm_libdirs),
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
