corrald_parts += files('id_counter.cpp', 'queue_disk.cpp', 'queue_store.cpp', 'records.cpp')
