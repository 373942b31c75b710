pmi1_lib = static_library('pmi1', 'pmi1.cpp', 'pmi1_line.cpp', dependencies: protocol_dep)
pmi1_dep = declare_dependency(link_with: pmi1_lib, dependencies: protocol_dep)

pmix = dependency('pmix', version: '>= 3.2', required: get_option('pmix'), include_type: 'system')
pmi_server_lib = static_library(
  'pmi-server',
  'connection.cpp', 'mpich_segments.cpp', 'server.cpp', 'shared_folder.cpp',
  pmix.found() ? 'pmix_host.cpp' : 'pmix_absent.cpp',
  dependencies: [pmi1_dep, pmix],
)
pmi_server_dep = declare_dependency(link_with: pmi_server_lib, dependencies: pmi1_dep)
