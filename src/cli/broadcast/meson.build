# Apart from the other commands, so that they do not load the codecs.
cli_broadcast_dep = declare_dependency(
  sources: files('command.cpp', 'display.cpp', 'receiver_start.cpp'),
  dependencies: [broadcast_dep, cli_dep],
)
