install_data('alerts.yml', 'dashboard.json', install_dir: datadir / 'corral/monitoring')
