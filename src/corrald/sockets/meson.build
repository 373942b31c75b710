corrald_parts += files(
  'listener.cpp', 'slurm_socket.cpp', 'socket_answer.cpp', 'waiting_clients.cpp', 'watchers.cpp',
)
