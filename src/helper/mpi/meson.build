pmi1_lib = static_library('pmi1', 'pmi1.cpp', 'pmi1_line.cpp', dependencies: protocol_dep)
pmi1_dep = declare_dependency(link_with: pmi1_lib, dependencies: protocol_dep)

pmix = dependency('pmix', version: '>= 3.2', required: get_option('pmix'), include_type: 'system')
# Debian keeps PMIx in a folder of its own, which its older pkg-config files do not name.
pmix_home = pmix.found() ? pmix.get_variable(pkgconfig: 'libdir') / 'pmix2' : ''
if pmix.found() and import('fs').is_dir(pmix_home)
  pmix = declare_dependency(compile_args: ['-isystem', pmix_home / 'include'], dependencies: pmix)
endif
pmi_server_lib = static_library(
  'pmi-server',
  'connection.cpp', 'leftovers.cpp', 'server.cpp', 'shared_folder.cpp',
  pmix.found() ? 'pmix_host.cpp' : 'pmix_absent.cpp',
  dependencies: [pmi1_dep, cgroup_dep, pmix],
)
pmi_server_dep = declare_dependency(link_with: pmi_server_lib, dependencies: [pmi1_dep, cgroup_dep])
