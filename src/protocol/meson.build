protocol_lib = static_library(
  'protocol',
  'client.cpp', 'commands.cpp', 'helper.cpp', 'mpi.cpp', 'mpi_loopback.cpp',
  'stream_plan.cpp', 'sweep.cpp',
  dependencies: job_dep,
)

# Between the daemon and the commands. MessagePack's C++ library is only headers.
msgpack_flag = '-DMSGPACK_NO_BOOST'
cpp.check_header('msgpack.hpp', args: msgpack_flag, required: true)
replies_lib = static_library(
  'replies',
  'packed_rows.cpp', 'replies.cpp', 'socket_call.cpp',
  cpp_args: msgpack_flag,
  dependencies: job_dep,
)
protocol_dep = declare_dependency(link_with: [protocol_lib, replies_lib], dependencies: job_dep)
