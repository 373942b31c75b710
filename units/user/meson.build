configure_file(input: 'corrald.service.in', output: '@BASENAME@', configuration: install_paths, install_dir: user_unit_dir)
