slurm_commands_lib = static_library(
  'slurm-commands',
  'accounts.cpp', 'commands.cpp', 'figures.cpp', 'launching.cpp', 'layout.cpp', 'node_facts.cpp',
  'account_documents.cpp', 'document.cpp', 'job_documents.cpp', 'node_documents.cpp',
  'refusals.cpp', 'row.cpp', 'selection.cpp', 'sheet.cpp', 'yaml.cpp',
  'sacct.cpp', 'sacct_filters.cpp', 'sacctmgr.cpp', 'salloc.cpp', 'sattach.cpp',
  'sbatch.cpp', 'sbcast.cpp',
  'scancel.cpp', 'scontrol.cpp', 'scontrol_show.cpp', 'scontrol_update.cpp',
  'reservations.cpp', 'sshare.cpp',
  'seff.cpp', 'update_keys.cpp', 'sinfo.cpp', 'squeue.cpp', 'srun.cpp', 'sstat.cpp',
  dependencies: [cli_dep, job_dep],
)
slurm_commands_dep = declare_dependency(link_with: slurm_commands_lib, dependencies: commands_dep)

executable(
  'corral-slurm-command', 'main.cpp',
  dependencies: [slurm_commands_dep, quick_start],
  install: true,
  install_dir: libexecdir,
)
slurm_commands = [
  'sacct', 'sacctmgr', 'salloc', 'sattach', 'sbatch', 'sbcast', 'scancel', 'scontrol', 'seff',
  'sinfo', 'squeue', 'srun', 'sshare', 'sstat',
]
foreach name : slurm_commands
  install_symlink(name, pointing_to: '../corral-slurm-command', install_dir: libexecdir / 'slurm')
endforeach
