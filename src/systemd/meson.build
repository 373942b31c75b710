systemd_lib = static_library('systemd', 'lifecycle.cpp', 'manager.cpp', dependencies: bus_dep)
systemd_dep = declare_dependency(link_with: systemd_lib, dependencies: bus_dep)
