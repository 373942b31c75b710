# Turns org.corral.X.xml into org.corral.X.h, which holds the adaptors of its interfaces.
bus_adaptors = generator(
  find_program('sdbus-c++-xml2cpp'),
  arguments: ['@INPUT@', '--adaptor=@OUTPUT@'],
  output: '@BASENAME@.h',
)

install_data(
  'org.corral.Node1.Job.xml', 'org.corral.Node1.Manager.xml', 'org.corral.Node1.Step.xml',
  install_dir: datadir / 'dbus-1/interfaces',
)
install_data('org.corral.Node1.conf', install_dir: datadir / 'dbus-1/system.d')
install_data('org.corral.Node1.service', install_dir: datadir / 'dbus-1/system-services')
install_data('session/org.corral.Node1.service', install_dir: datadir / 'dbus-1/services')
