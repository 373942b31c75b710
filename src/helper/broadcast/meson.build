xxhash = dependency('libxxhash')
# On x86, the library may be able to choose its vector instructions at run time.
dispatches = cpp.has_function(
  'XXH3_64bits_withSeed_dispatch', prefix: '#include <xxh_x86dispatch.h>', dependencies: xxhash,
)

broadcast_lib = static_library(
  'broadcast',
  'codec.cpp', 'effort.cpp', 'fanout.cpp', 'filesystem.cpp', 'frame.cpp', 'launcher.cpp',
  'libraries.cpp', 'link.cpp', 'message.cpp', 'old_copy.cpp', 'origin.cpp', 'packer.cpp',
  'pipeline.cpp', 'process.cpp', 'receiver.cpp', 'record.cpp', 'relay.cpp', 'source.cpp',
  'stage.cpp', 'unpacker.cpp',
  cpp_args: dispatches ? '-DCORRAL_XXH_DISPATCH' : [],
  dependencies: [
    base_dep, threads,
    dependency('liblz4'), xxhash, dependency('libzstd'), dependency('zlib'),
  ],
)
broadcast_dep = declare_dependency(link_with: broadcast_lib, dependencies: [base_dep, threads])

# Apart, since only it needs the bus.
receiver_unit_dep = declare_dependency(
  sources: files('receiver_unit.cpp'),
  dependencies: [broadcast_dep, bus_dep],
)
