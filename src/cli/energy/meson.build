cli_energy_dep = declare_dependency(sources: files('command.cpp', 'queries.cpp'))
