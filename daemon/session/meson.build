executable(
  'corral-session', 'main.cpp',
  dependencies: libsystemd,
  install: true,
  install_dir: libexecdir,
)
install_data('corral.pam', rename: 'corral', install_dir: get_option('sysconfdir') / 'pam.d')
