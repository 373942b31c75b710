executable(
  'corral-bcast', 'main.cpp',
  dependencies: [cli_broadcast_dep, receiver_unit_dep],
  install: true,
  install_dir: libexecdir,
)

# corrald's side. It links no codec: data never passes through the daemon.
broadcast_xml = files('../../dbus/org.corral.Node1.Broadcast.xml')
broadcast_service_lib = static_library(
  'broadcast-service',
  'broadcast_service.cpp', '../../src/corrald/transfers/transfers.cpp',
  bus_adaptors.process(broadcast_xml),
  dependencies: [bus_service_dep, systemd_dep],
)
broadcast_service_dep = declare_dependency(
  link_with: broadcast_service_lib,
  include_directories: include_directories('.'),
  dependencies: [bus_service_dep, systemd_dep],
)

install_data(broadcast_xml, install_dir: datadir / 'dbus-1/interfaces')
install_data('../../polkit/org.corral.broadcast.policy', install_dir: datadir / 'polkit-1/actions')
install_data('../../units/corral-broadcast.catalog', install_dir: systemd_dir / 'catalog')
