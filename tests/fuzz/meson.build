# Each is {'NAME': [its source file, what it links]}, and becomes the program fuzz-NAME.
fuzz_targets = {}
subdir('broadcast')
subdir('energy')
subdir('launch')
subdir('pmi')

libfuzzer = get_option('libfuzzer')
fuzz_driver = static_library(
  'fuzz-driver', 'driver.cpp',
  cpp_args: libfuzzer ? ['-DCORRAL_LIBFUZZER'] : [],
  dependencies: base_dep,
)
fuzzers = []
foreach name, target : fuzz_targets
  fuzzers += executable(
    'fuzz-' + name, target[0],
    include_directories: include_directories('.'),
    link_whole: fuzz_driver,
    link_args: libfuzzer ? ['-fsanitize=fuzzer'] : [],
    dependencies: target[1],
  )
endforeach
alias_target('fuzzers', fuzzers)
