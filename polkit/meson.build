install_data('org.corral.policy', install_dir: datadir / 'polkit-1/actions')
install_data('50-corral.rules', install_dir: datadir / 'polkit-1/rules.d')
install_data(
  '10-corral-helpdesk.rules', '10-corral-operators.rules', '10-corral-students.rules',
  '10-corral-operators.pkla',
  install_dir: datadir / 'doc/corral/examples',
)
