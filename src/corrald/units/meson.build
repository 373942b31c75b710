corrald_parts += files('logins.cpp', 'units.cpp')
