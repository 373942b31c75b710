energy_xml = files('../../dbus/org.corral.Energy1.xml')

executable(
  'corral-energyd',
  'main.cpp',
  'objects.cpp',
  bus_adaptors.process(energy_xml),
  dependencies: [energy_dep, bus_service_dep, systemd_dep],
  install: true,
  install_dir: libexecdir,
)

# Major 195 is NVIDIA's: 255 is nvidiactl, and the others are GPUs.
nvidia_devices = ['DeviceAllow=/dev/char/195:255 rw']
foreach minor : range(16)
  nvidia_devices += 'DeviceAllow=/dev/char/195:@0@ rw'.format(minor)
endforeach
configure_file(
  input: '../../units/corral-energyd.service.in',
  output: '@BASENAME@',
  configuration: {'libexecdir': libexecdir, 'nvidia_devices': '\n'.join(nvidia_devices)},
  install_dir: systemd_dir / 'system',
)
install_data('../../units/corral-energy.catalog', install_dir: systemd_dir / 'catalog')
install_data(energy_xml, install_dir: datadir / 'dbus-1/interfaces')
install_data('../../dbus/org.corral.Energy1.conf', install_dir: datadir / 'dbus-1/system.d')
install_data('../../dbus/org.corral.Energy1.service', install_dir: datadir / 'dbus-1/system-services')
