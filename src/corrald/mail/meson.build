corrald_parts += files('mailer.cpp', 'outbox.cpp')
