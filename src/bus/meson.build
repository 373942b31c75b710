# Callers need only sd-bus; the client stays quick to load by not linking sdbus-c++.
bus_lib = static_library(
  'bus', 'connection.cpp', 'message.cpp', 'retry.cpp',
  dependencies: [base_dep, libsystemd],
)
bus_dep = declare_dependency(link_with: bus_lib, dependencies: [base_dep, libsystemd])

sdbus = dependency('sdbus-c++', include_type: 'system')
bus_service_lib = static_library(
  'bus-service', 'gate.cpp', 'log_control.cpp', 'service.cpp',
  cpp_args: '-DCORRAL_SDBUS_MAJOR=' + sdbus.version().split('.')[0],
  dependencies: [bus_dep, sdbus],
)
bus_service_dep = declare_dependency(link_with: bus_service_lib, dependencies: [bus_dep, sdbus])
