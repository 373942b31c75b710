corrald_parts += files('mailer.cpp', 'notifier.cpp', 'outbox.cpp')
