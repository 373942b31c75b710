subdir('broadcast')
subdir('mpi')
subdir('streams')
subdir('sweep')
