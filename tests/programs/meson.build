# Small programs that tests run as tasks. Testbeds have them in /usr/local/bin.
foreach name : ['burn', 'flood', 'hog', 'reloader', 'scribe', 'stubborn', 'submitter']
  executable(name, name + '.cpp', dependencies: libsystemd, override_options: ['b_sanitize=none'])
endforeach
executable('floor-client', 'floor_client.cpp', override_options: ['b_sanitize=none'])
executable(
  'floor-server', 'floor_keeper.cpp', 'floor_server.cpp',
  dependencies: libsystemd,
  link_args: ['-Wl,-z,now', '-static-libstdc++', '-static-libgcc'],
  override_options: ['b_sanitize=none'],
)
