corrald_parts += files('mailer.cpp')
