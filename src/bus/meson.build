# Callers need only sd-bus; the client stays quick to load by not linking sdbus-c++.
bus_lib = static_library(
  'bus', 'connection.cpp', 'message.cpp', 'retry.cpp',
  dependencies: [base_dep, libsystemd],
)
bus_dep = declare_dependency(link_with: bus_lib, dependencies: [base_dep, libsystemd])

on_demand_lib = static_library('libsystemd-on-demand', 'on_demand.cpp', dependencies: bus_dep)
# For the programs on the path of a launch, where each shared library costs at every exec and fork,
# and a symbol that is bound lazily is bound again in each child.
# libc comes first, since it has ldexp() too, which would else bring libm in.
quick_start = declare_dependency(
  link_whole: on_demand_lib,
  link_args: ['-Wl,--gc-sections', '-Wl,-z,now', '-Wl,-lc'] + (
    get_option('static_libstdcxx') ? ['-static-libstdc++', '-static-libgcc'] : []
  ),
)

sdbus = dependency('sdbus-c++', include_type: 'system')
bus_service_lib = static_library(
  'bus-service', 'gate.cpp', 'log_control.cpp', 'service.cpp',
  cpp_args: '-DCORRAL_SDBUS_MAJOR=' + sdbus.version().split('.')[0],
  dependencies: [bus_dep, sdbus],
)
bus_service_dep = declare_dependency(link_with: bus_service_lib, dependencies: [bus_dep, sdbus])
