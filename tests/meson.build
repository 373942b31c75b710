subdir('fuzz')
subdir('programs')
subdir('unit')
