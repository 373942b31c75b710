# Apart, so that the client does not load the codecs.
hostlist_lib = static_library('hostlist', 'hostlist.cpp', dependencies: base_dep)

broadcast_lib = static_library(
  'broadcast',
  'codec.cpp', 'fanout.cpp', 'filesystem.cpp', 'frame.cpp', 'launcher.cpp',
  'libraries.cpp', 'link.cpp', 'message.cpp', 'old_copy.cpp', 'origin.cpp', 'packer.cpp',
  'pipeline.cpp', 'process.cpp', 'receiver.cpp', 'record.cpp', 'relay.cpp', 'source.cpp',
  'stage.cpp', 'unpacker.cpp',
  dependencies: [
    base_dep, threads,
    dependency('liblz4'), dependency('libxxhash'), dependency('libzstd'), dependency('zlib'),
  ],
)
broadcast_dep = declare_dependency(link_with: [broadcast_lib, hostlist_lib], dependencies: [base_dep, threads])
