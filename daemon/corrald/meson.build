executable(
  'corrald',
  'job_calls.cpp', 'job_figures.cpp', 'job_objects.cpp', 'main.cpp',
  'manager_object.cpp',
  bus_adaptors.process(
    '../../dbus/org.corral.Node1.Job.xml',
    '../../dbus/org.corral.Node1.Manager.xml',
    '../../dbus/org.corral.Node1.Step.xml',
  ),
  cpp_args: version_flag,
  dependencies: [broadcast_service_dep, bus_service_dep, energy_account_dep, corrald_dep],
  install: true,
  install_dir: libexecdir,
)
