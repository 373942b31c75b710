# Small programs that tests run as tasks. Testbeds have them in /usr/local/bin.
foreach name : ['burn', 'hog', 'stubborn']
  executable(name, name + '.cpp', override_options: ['b_sanitize=none'])
endforeach
executable('flood', 'flood.cpp', dependencies: libsystemd, override_options: ['b_sanitize=none'])
