foreach unit : ['corrald.service', 'corral-gpus.service', 'corral-metrics.service']
  configure_file(input: unit + '.in', output: unit, configuration: install_paths, install_dir: systemd_dir / 'system')
endforeach
install_data('corral.slice', 'corral-metrics.timer', install_dir: systemd_dir / 'system')
install_data('corral.catalog', install_dir: systemd_dir / 'catalog')
install_data('tmpfiles.conf', rename: 'corral.conf', install_dir: prefix / 'lib/tmpfiles.d')
# At boot, so that jobs that a power loss cut short get their records at once.
install_symlink('corrald.service', pointing_to: '../corrald.service', install_dir: systemd_dir / 'system/multi-user.target.wants')
install_data('needrestart.conf', rename: 'corral.conf', install_dir: get_option('sysconfdir') / 'needrestart/conf.d')
install_data('containers.conf', install_dir: datadir / 'corral')
install_data('corral.cil', 'corral.conf', install_dir: datadir / 'doc/corral/examples')

# Under a prefix like ~/.local, systemd looks for user units in share/ only.
user_unit_dir = (prefix in ['/usr', '/usr/local'] ? systemd_dir : datadir / 'systemd') / 'user'
install_data('corral.slice', install_dir: user_unit_dir)
subdir('user')
install_data('corral-stop-jobs', install_dir: libexecdir)
