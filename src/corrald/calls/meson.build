corrald_calls = files(
  'lister.cpp', 'readings.cpp', 'rerunning.cpp', 'submitting.cpp', 'users_socket.cpp',
)
