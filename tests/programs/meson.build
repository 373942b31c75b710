# Small programs that tests run as tasks. Testbeds have them in /usr/local/bin.
foreach name : ['burn', 'flood', 'hog', 'reloader', 'scribe', 'stubborn', 'submitter']
  executable(name, name + '.cpp', dependencies: libsystemd, override_options: ['b_sanitize=none'])
endforeach
