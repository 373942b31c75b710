corrald_parts += files('listener.cpp', 'step_sockets.cpp', 'waiting_clients.cpp', 'watchers.cpp')
