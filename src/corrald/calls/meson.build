corrald_calls = files('lister.cpp', 'readings.cpp', 'submitting.cpp', 'users_socket.cpp')
