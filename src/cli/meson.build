cli_lib = static_library(
  'cli',
  'colour.cpp',
  'flags.cpp',
  'invocation.cpp',
  'options.cpp',
  'screen.cpp',
  'table.cpp',
  dependencies: bus_dep,
)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: bus_dep)

subdir('broadcast')
subdir('energy')

commands_deps = [cli_dep, cli_energy_dep, job_dep]
commands_lib = static_library(
  'commands',
  'child_program.cpp', 'describe.cpp', 'moments.cpp', 'node_client.cpp', 'prometheus.cpp',
  'slurm_syntax.cpp', 'waiting.cpp',
  'admin/doctor.cpp', 'admin/metrics.cpp', 'admin/node.cpp', 'admin/reserve.cpp',
  'admin/slurm_checks.cpp', 'admin/topology_view.cpp',
  'batch/directives.cpp', 'batch/pbs.cpp', 'batch/rerun.cpp', 'batch/submit.cpp',
  'history/acct.cpp', 'history/advice.cpp', 'history/analysis.cpp', 'history/cluster.cpp',
  'history/columns.cpp', 'history/report.cpp',
  'history/row_writer.cpp', 'history/search.cpp', 'history/slurm_hosts.cpp',
  'history/slurm_id.cpp', 'history/slurm_jobs.cpp', 'history/slurm_merge.cpp',
  'history/slurm_report.cpp', 'history/timeline.cpp', 'history/totals.cpp',
  'inside/shell.cpp', 'inside/ssh_proxy.cpp', 'inside/sshd_config.cpp',
  'jobs/control.cpp', 'jobs/job_table.cpp', 'jobs/list.cpp', 'jobs/logs.cpp', 'jobs/output_files.cpp',
  'jobs/selection.cpp', 'jobs/status.cpp', 'jobs/top.cpp', 'jobs/update_flags.cpp',
  'jobs/user_table.cpp',
  'run/attach.cpp', 'run/caught_signals.cpp', 'run/preflight.cpp', 'run/keyboard_relay.cpp',
  'run/exports.cpp', 'run/launcher.cpp', 'run/multi_prog.cpp', 'run/narrator.cpp',
  'run/own_streams.cpp',
  'run/request_flags.cpp', 'run/run.cpp', 'run/size_flags.cpp', 'run/step_client.cpp',
  'run/terminal_view.cpp',
  'slurm/job_option_table.cpp', 'slurm/job_options.cpp', 'slurm/leniency.cpp',
  'sweep/earlier_sweep.cpp', 'sweep/map.cpp', 'sweep/typed_sweep.cpp',
  dependencies: commands_deps,
)
commands_dep = declare_dependency(
  link_with: [commands_lib, energy_account_lib, query_lib],
  dependencies: [cli_dep, protocol_dep, spool_dep],
)

executable(
  'corral', 'main.cpp',
  cpp_args: version_flag,
  dependencies: [commands_dep, quick_start],
  install: true,
)

executable(
  'corral-ssh', 'inside/ssh_server.cpp',
  dependencies: commands_dep,
  install: true,
  install_dir: libexecdir,
)

subdir('slurm')
