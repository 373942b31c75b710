install_data('corral.bash', rename: 'corral', install_dir: datadir / 'bash-completion/completions')
install_data('corral.zsh', rename: '_corral', install_dir: datadir / 'zsh/site-functions')
