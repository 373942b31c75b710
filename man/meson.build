scdoc = find_program('scdoc', native: true)

pages = [
  'corral.1', 'corral-slurm-commands.1', 'corral.conf.5', 'org.corral.Energy1.5',
  'org.corral.Node1.5', 'corral-record.5', 'corral-broadcast.7', 'corral-gpus.7',
  'corral-queue.7', 'corral-slurm.7', 'corral-tasks.7', 'corral-energyd.8', 'corrald.8',
]
foreach page : pages
  custom_target(
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
