fuzz_targets += {
  'broadcast-stream': [files('stream.cpp'), broadcast_dep],
  'broadcast-text': [files('text.cpp'), broadcast_dep],
}
