install_subdir('corral', install_dir: datadir / 'cockpit')
