corrald_parts += files('caller.cpp', 'user_directory.cpp', 'user_sessions.cpp')
